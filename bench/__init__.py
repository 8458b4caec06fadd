"""The benchmark. Run it with `make bench` or `python3 -m bench`."""
