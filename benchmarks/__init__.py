"""Speed beside the peers, and the simulations behind the claims of accuracy. Run `python -m benchmarks`."""
