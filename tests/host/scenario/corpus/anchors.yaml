%YAML 1.2
---
x-base: &base {handler: h, block_size: 0x20, state: &s {id: 1e3, levels: [0b1, 0o7]}}
source: 'a.hpp'
kernels:
  - {<<: *base, id: one}
  - <<: [*base]
    id: !!str two
steps: [{send: {to: one, message: *s}}]
...
