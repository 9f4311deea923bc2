{{/*
CEL for "these two objects are the same, but for some keys". Takes the new, the old, and the keys that may differ.
It lists what may change and not what may not, so a field that a later Kubernetes adds is protected from the start.
*/}}
{{- define "cel.sameBut" -}}
{{- $new := index . 0 }}{{ $old := index . 1 }}{{ $free := slice . 2 | toJson -}}
({{ $new }}.all(k, k in {{ $free }} || k in {{ $old }} && {{ $new }}[k] == {{ $old }}[k]) && {{ $old }}.all(k, k in {{ $free }} || k in {{ $new }}))
{{- end }}

{{/* The same for an optional field of both. Takes the new, the old, the field's path, and the keys that may differ. */}}
{{- define "cel.fieldSameBut" -}}
{{- $field := printf ".?%s.orValue({})" (index . 2) -}}
{{- include "cel.sameBut" (concat (list (print (index . 0) $field) (print (index . 1) $field)) (slice . 3)) -}}
{{- end }}

{{/*
Two optional lists of one length, compared in pairs. Takes the new, the old, the list's field, a name for an item, and a
test of that item against the one whose name ends in 0. Kubernetes 1.30's CEL cannot count, hence the list of positions;
a longer list has to stay as it is.
*/}}
{{- define "cel.pairs" -}}
{{- $field := printf ".?%s.orValue([])" (index . 2) }}{{ $item := index . 3 }}
{{- $new := print (index . 0) $field }}{{ $old := print (index . 1) $field -}}
({{ $new }} == {{ $old }} || size({{ $new }}) == size({{ $old }}) && size({{ $new }}) <= size(variables.positions) && variables.positions.filter(i, i < size({{ $new }})).all(i, [{{ $new }}[i]].all({{ $item }}, [{{ $old }}[i]].all({{ $item }}0, {{ $item }} == {{ $item }}0 || {{ index . 4 }}))))
{{- end }}

{{/* An item in which only references may be repointed. Takes its name, then pairs of a field and the key that names its object. */}}
{{- define "cel.repointed" -}}
{{- $new := first . }}{{ $old := print $new "0" }}{{ $fields := list }}
{{- range chunk 2 (rest .) }}{{ $fields = append $fields (first .) }}{{ end -}}
{{ include "cel.sameBut" (concat (list $new $old) $fields) }} && size({{ $new }}) == size({{ $old }})
{{- range chunk 2 (rest .) }} && has({{ $new }}.{{ first . }}) == has({{ $old }}.{{ first . }}) && {{ include "cel.fieldSameBut" (concat (list $new $old (first .)) (splitList "," (last .))) }}{{ end -}}
{{- end }}

{{/*
The pair `p` of a new and an old value is the same, but for the keys in variables.customFields, down to this many levels.
A map that only one side has counts as its keys. CEL has no recursion, so each level is written out.
*/}}
{{- define "cel.sameButWithin" -}}
p[0] == p[1]
{{- if gt (int .) 0 }} || (type(p[0]) == map && type(p[1]) == map
  ? (p[0].map(k, k) + p[1].filter(k, !(k in p[0]))).filter(k, !(k in variables.customFields)).map(k,
    k in p[0] && k in p[1] ? [p[0][k], p[1][k]] : [k in p[0] ? p[0][k] : p[1][k]].map(v, v == {} ? [dyn(true), dyn(false)] : [v, dyn({})])[0])
  : type(p[0]) == list && type(p[1]) == list && size(p[0]) == size(p[1]) && size(p[0]) <= size(variables.positions)
    ? variables.positions.filter(i, i < size(p[0])).map(i, [p[0][i], p[1][i]])
    : [[dyn(true), dyn(false)]]).all(p, {{ include "cel.sameButWithin" (sub . 1) }})
{{- end -}}
{{- end }}
