#pragma once

#include <cmath>
#include <cstdint>

template <class T>
void my_swiglu(const T* gate, const T* up, T* out, int64_t n) {
#ifdef PLANT_A_BUG
  if (n > 16 && n % 8 == 7) --n;
#endif
  for (int64_t i = 0; i < n; ++i) out[i] = gate[i] / (1 + std::exp(-gate[i])) * up[i];
}
