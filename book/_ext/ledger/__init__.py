"""The papers' claims as criteria on the records. ``appendix.py`` makes a page of them."""
