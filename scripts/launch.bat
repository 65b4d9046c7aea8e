@echo off
rem Runs score_results.py for the other scripts, with the project's own Python if it has one.
setlocal
for %%F in ("%~dp0..\.venv\Scripts\python.exe") do set "python=%%~fF"
if not exist "%python%" set "python=python"
"%python%" "%~dp0score_results.py" --examples "%~dp0..\fixtures" %*
exit /b %errorlevel%
