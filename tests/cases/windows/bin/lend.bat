@echo off
if "%~1"=="atlas" exit /b 0
echo No book is called %~1
exit /b 2
