// A large argument takes sin's slow path, which needs many registers.
// NOLINTNEXTLINE(misc-use-internal-linkage): user.cu calls it
__device__ bool is_odd(int id) {
  double state[40];
  for (int i = 0; i < 40; ++i) state[i] = sin(1e20 * (id + i));
  double sum = 0;
  for (int i = 0; i < 40; ++i) sum += state[i] * state[(i * 7 + 3) % 40];
  return sum < 100 && id % 2 == 1;
}
