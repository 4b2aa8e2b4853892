"""Each module measures one thing beside its baseline. docs/benchmarks.md has the method and the figures."""
