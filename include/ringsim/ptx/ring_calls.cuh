// The simulator's functions that ring code calls when nvcc compiles it for the PTX front end. They
// stay .extern in the PTX, and the translator binds them. dialect/abi.hpp describes them.
#pragma once

extern "C" {
__device__ void ringsim_grid_barrier(const char* file, unsigned line);
__device__ void ringsim_forbid_collectives(bool alone);
__device__ void ringsim_track_result(const char* subject, const char* note, const char* file,
                                     unsigned line);
__host__ __device__ void ringsim_examine_result(unsigned line);
__device__ void ringsim_require_examined_results();
}
