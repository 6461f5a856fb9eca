; Inno Setup 6 script for dist\Sonocor. Build with: iscc /DVersion=1.2.3 sonocor.iss
[Setup]
AppId=Sonocor
AppName=Sonocor
AppVersion={#Version}
DefaultDirName={autopf}\Sonocor
DisableProgramGroupPage=yes
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
UninstallDisplayIcon={app}\sonocor-desktop.exe
OutputDir=..\..\dist
OutputBaseFilename=Sonocor-{#Version}-setup
WizardStyle=modern

[InstallDelete]
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "..\..\dist\Sonocor\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Sonocor"; Filename: "{app}\sonocor-desktop.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\Sonocor.File"; ValueType: string; ValueData: "Sonocor study or recording"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Sonocor.File\DefaultIcon"; ValueType: string; ValueData: "{app}\sonocor-desktop.exe,0"
Root: HKA; Subkey: "Software\Classes\Sonocor.File\shell\open\command"; ValueType: string; ValueData: """{app}\sonocor-desktop.exe"" ""%1"""
Root: HKA; Subkey: "Software\Classes\.sonocor"; ValueType: string; ValueData: "Sonocor.File"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\.hea\OpenWithProgids"; ValueType: string; ValueName: "Sonocor.File"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.edf\OpenWithProgids"; ValueType: string; ValueName: "Sonocor.File"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.ecg\OpenWithProgids"; ValueType: string; ValueName: "Sonocor.File"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.dcm\OpenWithProgids"; ValueType: string; ValueName: "Sonocor.File"; Flags: uninsdeletevalue

[Run]
Filename: "{app}\sonocor-desktop.exe"; Description: "Start Sonocor"; Flags: nowait postinstall skipifsilent
