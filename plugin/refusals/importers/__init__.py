"""`refusals import`: turns the errors that `formats` has read from a file into drafts."""
