# The Windows side of standard_user.py, which passes the settings in LEG_* variables.
param([ValidateSet('create', 'run', 'delete')] [string] $Action)

$ErrorActionPreference = 'Stop'
$password = [Net.NetworkCredential]::new('', $env:LEG_PASSWORD).SecurePassword

function Invoke-AsUser($Program, $Arguments, $Folder, $StdoutFile) {
    # With its Environment untouched, the process gets the account's own variables and not ours.
    $start = [Diagnostics.ProcessStartInfo]::new($Program, $Arguments)
    $start.UseShellExecute = $false
    $start.UserName = $env:LEG_NAME
    $start.Domain = $env:COMPUTERNAME
    $start.Password = $password
    $start.LoadUserProfile = $true
    $start.WorkingDirectory = $Folder
    $start.RedirectStandardInput = $true
    $start.RedirectStandardOutput = $true
    $start.RedirectStandardError = $true

    $process = [Diagnostics.Process]::Start($start)
    $process.StandardInput.Close()
    $stdout = if ($StdoutFile) { [IO.File]::Create($StdoutFile) } else { [Console]::OpenStandardOutput() }
    $copies = @(
        $process.StandardOutput.BaseStream.CopyToAsync($stdout),
        $process.StandardError.BaseStream.CopyToAsync([Console]::OpenStandardError()))
    $process.WaitForExit()
    # A background stage of sbx may hold the pipes for longer.
    $null = [Threading.Tasks.Task]::WaitAll([Threading.Tasks.Task[]] $copies, 30000)
    $stdout.Flush()
    return $process.ExitCode
}

switch ($Action) {
    'create' {
        $null = New-LocalUser -Name $env:LEG_NAME -Password $password
        Add-LocalGroupMember -SID S-1-5-32-545 -Member $env:LEG_NAME # Users
        # The first logon makes the profile.
        exit (Invoke-AsUser $env:ComSpec '/d /c mkdir "%USERPROFILE%\ci-workspace"' $env:SystemRoot)
    }
    'run' {
        exit (Invoke-AsUser $env:LEG_PROGRAM $env:LEG_ARGUMENTS $env:LEG_FOLDER $env:LEG_STDOUT)
    }
    'delete' {
        $sid = (Get-LocalUser -Name $env:LEG_NAME).SID.Value
        Remove-LocalUser -Name $env:LEG_NAME
        Get-CimInstance Win32_UserProfile -Filter "SID = '$sid'" | Remove-CimInstance
    }
}
