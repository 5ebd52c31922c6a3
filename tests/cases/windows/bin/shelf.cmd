@echo off
"%SHELF_PYTHON%" "%~dp0..\shelf.py" %*
