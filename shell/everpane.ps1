# Everpane's marks for Windows PowerShell 5.1 and PowerShell 7, read after the user's own profile.
# The file is ASCII, since 5.1 reads any other in the system's code page.

if ($ExecutionContext.SessionState.LanguageMode -ne 'FullLanguage') { return }

$Global:__everpane = @{ Prompt = $function:prompt; ReadLine = $null; Running = $false }

function Global:__everpane_mark([string] $Kind, [string] $Text) {
    $escaped = [regex]::Replace($Text, '[\x00-\x1f\\;]', { '\x{0:x2}' -f [int][char] $args[0].Value })
    "$([char] 27)]633;$Kind$escaped$([char] 7)"
}

function Global:prompt {
    $succeeded = $Global:?
    Set-StrictMode -Off
    $marks = ''
    if ($Global:__everpane.Running) {
        $Global:__everpane.Running = $false
        # Only programs set LASTEXITCODE, so after a cmdlet's error it is an earlier command's.
        $cmdletFailed = $Error.Count -gt 0 -and -not [object]::ReferenceEquals($Error[0], $Global:__everpane.LastError)
        $status = if ($succeeded) { 0 } elseif ($LASTEXITCODE -and -not $cmdletFailed) { $LASTEXITCODE } else { 1 }
        $marks += __everpane_mark "D;$status"
    }
    if ($PWD.Provider.Name -eq 'FileSystem') { $marks += __everpane_mark 'P;Cwd=' $PWD.ProviderPath }
    $marks += __everpane_mark 'A'
    # The marks are written first, since a prompt may print its text instead of returning it.
    [Console]::Write($marks)
    # This sets $? again, which the user's prompt may show.
    if (-not $succeeded) { Write-Error 'failed' -ErrorAction Ignore }
    "$(& $Global:__everpane.Prompt)$(__everpane_mark 'B')"
}

# The host calls this to read each command. Without PSReadLine, only the prompt is marked.
if (Test-Path function:PSConsoleHostReadLine) {
    $Global:__everpane.ReadLine = $function:PSConsoleHostReadLine
    function Global:PSConsoleHostReadLine {
        $line = & $Global:__everpane.ReadLine
        if ($line -match '\S') {
            $Global:__everpane.Running = $true
            $Global:__everpane.LastError = if ($Error.Count -gt 0) { $Error[0] }
            [Console]::Write((__everpane_mark 'E;' $line) + (__everpane_mark 'C'))
        }
        $line
    }
}
