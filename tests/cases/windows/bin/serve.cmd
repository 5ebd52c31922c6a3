@echo off
"%SHELF_PYTHON%" -m http.server --bind 127.0.0.1 %*
