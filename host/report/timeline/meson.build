timeline_sources = files(
  'html_format.cpp',
  'message_recorder.cpp',
  'prepass.cpp',
  'recorder.cpp',
  'row_layout.cpp',
  'trace_format.cpp',
)

fs = import('fs')
page_script = ''
foreach part : ['model', 'draw', 'controls']
  page_script += fs.read('page' / part + '.js')
endforeach
configure_file(
  input: 'page/page.inc.in',
  output: 'page.inc',
  configuration: {'STYLE': fs.read('page/page.css'), 'SCRIPT': page_script},
)
