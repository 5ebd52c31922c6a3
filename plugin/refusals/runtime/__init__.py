"""What a running tool imports: it loads its catalog, raises refusals from it, and serves the guide."""
