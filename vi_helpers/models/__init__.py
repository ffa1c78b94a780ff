"""The course's models, each in a module or a package with the ways to fit it.

Three modules stand beside their models, under the names by which the notebooks import them: lda.py
has the updates of topics/, vae_grid.py the truth for vae/, and patient_gradient.py the gradient for
one_patient.py.
"""
