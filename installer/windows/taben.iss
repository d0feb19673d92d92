; Inno Setup 6.3 or later makes dist\taben-setup.exe from dist\taben. This script has not been run.
; iscc /DVersion=0.3.0 installer\windows\taben.iss

[Setup]
AppName=Taben
AppVersion={#Version}
DefaultDirName={autopf}\Taben
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
DisableProgramGroupPage=yes
SourceDir=..\..
LicenseFile=LICENSE
OutputDir=dist
OutputBaseFilename=taben-setup
UninstallDisplayIcon={app}\taben-window.exe

[InstallDelete]
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "dist\taben\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Taben"; Filename: "{app}\taben-window.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.taben"; ValueType: string; ValueData: "Taben.Project"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\Taben.Project"; ValueType: string; ValueData: "Taben project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Taben.Project\DefaultIcon"; ValueType: string; ValueData: "{app}\taben-window.exe,0"
Root: HKA; Subkey: "Software\Classes\Taben.Project\shell\open\command"; ValueType: string; ValueData: """{app}\taben-window.exe"" ""%1"""
