# PowerShell completion for sbx. It reads the commands and options from sbx's own help.
# Load it from your $PROFILE:  . C:\path\to\sbx-completion.ps1

Register-ArgumentCompleter -Native -CommandName sbx, sbx.exe -ScriptBlock {
    param($word, $line, $cursor)

    $sbx = $line.GetCommandName()
    $typed = @($line.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })

    # With no choices, PowerShell completes a path.
    $choices = if ($typed -contains '--') {
        @()
    } elseif ($typed.Count -eq 0) {
        @(& $sbx --help) -match '^  [a-z]+  ' -replace '^  ([a-z]+).*', '$1'
        '--help', '--version'
    } elseif ($typed[-1] -eq '--mode') {
        'elevated', 'unelevated'
    } elseif ($word.StartsWith('-')) {
        $option = '^ +(-[a-zA-Z], )?(--[a-z-]+).*'
        @(& $sbx $typed[0] --help) -match $option -replace $option, '$2'
    }
    $choices | Where-Object { $_ -and $_.StartsWith($word) } | ForEach-Object {
        [Management.Automation.CompletionResult]::new($_, $_, 'ParameterValue', $_)
    }
}
