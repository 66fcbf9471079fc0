// A test program holds many cases, so that nvcc runs once. Its first argument selects one.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(condition)                                         \
  do {                                                           \
    if (!(condition)) {                                          \
      std::printf("line %d: false: %s\n", __LINE__, #condition); \
      std::exit(1);                                              \
    }                                                            \
  } while (false)
#define CHECK_CUDA(call) CHECK((call) == cudaSuccess)

struct Case {
  Case(const char* name, void (*run)()) : name(name), run(run), next(first) { first = this; }

  static inline const Case* first = nullptr;
  const char* name;
  void (*run)();
  const Case* next;
};

#define CASE(name)                            \
  static void name();                         \
  static const Case name##_case(#name, name); \
  static void name()

int main(int /*argc*/, char** argv) {
  const Case* selected = Case::first;
  while (std::strcmp(selected->name, argv[1]) != 0) selected = selected->next;
  selected->run();
}
