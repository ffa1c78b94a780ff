"""The chapter behind 15_hamiltonian."""
