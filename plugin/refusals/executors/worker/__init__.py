"""The process in which a Python target runs. It imports little, because it is forked for every sandbox."""
