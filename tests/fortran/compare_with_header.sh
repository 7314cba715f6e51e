#!/usr/bin/env bash
# Fails if the Fortran module lacks a function of the C header, or if their constants differ. The
# constants are compared in order, because that is what gives them their values.
# usage: compare_with_header.sh HEADER MODULE
set -euo pipefail
header=$(tr '\n' ' ' <"$1" | sed -E 's:/\*([^*]|\*+[^*/])*\*+/::g')

constants() { grep -oE 'KEEPIF_[A-Z0-9_]+( = -?[0-9]+)?'; }
diff <(grep -oE 'enum[^{;]*\{[^}]*\}' <<<"$header" | constants) <(grep 'enumerator ::' "$2" | constants)

functions=$(grep -oE 'keepif_[a-z_]+\(' <<<"$header" | tr -d '(')
for name in $functions; do
  grep -qE "(function|subroutine|bind\(c\) ::) $name\b" "$2" || { echo "$2 lacks $name"; exit 1; }
done
