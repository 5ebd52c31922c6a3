"""Stores verified replies in the catalog's replies/ folder, and reads them back."""
