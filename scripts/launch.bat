@echo off
rem Runs score_results.py for the other scripts, with the project's own Python if it has one.
setlocal
set "python=%~dp0..\.venv\Scripts\python.exe"
if not exist "%python%" set "python=python"
"%python%" "%~dp0score_results.py" --examples "%~dp0..\fixtures" %*
exit /b %errorlevel%
