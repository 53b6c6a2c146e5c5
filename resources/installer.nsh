; Adds Lakewright to the menu of a folder, and to "Open with" for JSON files, as no default.

!macro customInstall
  WriteRegStr SHCTX "Software\Classes\Directory\shell\Lakewright" "" "Open in Lakewright"
  WriteRegStr SHCTX "Software\Classes\Directory\shell\Lakewright" "Icon" "$appExe"
  WriteRegStr SHCTX "Software\Classes\Directory\shell\Lakewright\command" "" '"$appExe" "%1"'
  WriteRegStr SHCTX "Software\Classes\Lakewright.Metadata" "" "Iceberg metadata file"
  WriteRegStr SHCTX "Software\Classes\Lakewright.Metadata\shell\open\command" "" '"$appExe" "%1"'
  WriteRegStr SHCTX "Software\Classes\.json\OpenWithProgids" "Lakewright.Metadata" ""
!macroend

!macro customUnInstall
  DeleteRegKey SHCTX "Software\Classes\Directory\shell\Lakewright"
  DeleteRegKey SHCTX "Software\Classes\Lakewright.Metadata"
  DeleteRegValue SHCTX "Software\Classes\.json\OpenWithProgids" "Lakewright.Metadata"
!macroend
