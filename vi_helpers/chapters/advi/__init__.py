"""The chapter behind 14_autodiff_and_advi."""
