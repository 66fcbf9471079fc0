project('shipping', 'cpp', 'cuda', default_options: ['cuda_std=c++20'])

emit_cuda = generator(find_program('ringsim'),
  output: '@BASENAME@.cuh',
  depfile: '@BASENAME@.d',
  arguments: ['emit-cuda', '@INPUT@', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@'],
)
executable('adder', 'main.cu', emit_cuda.process('add_up.yaml'),
  dependencies: dependency('ringsim-headers'),
  cuda_args: ['--fmad=false', '--expt-relaxed-constexpr'],
)
