"""What every layer shares: kernels, threads, checks, union-find, sorting and sampling."""
