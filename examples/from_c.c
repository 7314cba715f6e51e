/* Particles drift through a slab, and those that cross x = 1 are absorbed. With the argument "gpu"
 * the arrays are in managed memory and the GPU filters them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <keepif/keepif.h>

#if KEEPIF_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { capacity = 100000, steps = 50 };

typedef struct {
  int64_t count;
  float x[capacity];
  float velocity[capacity][3];
  int32_t id[capacity];
} particles;

static void must(keepif_status status) {
  if (status == KEEPIF_OK) return;
  fprintf(stderr, "%s\n", keepif_last_error());
  exit(1);
}

static particles* allocate(int on_gpu) {
  void* memory = on_gpu ? nullptr : malloc(sizeof(particles));
#if KEEPIF_WITH_CUDA
  if (on_gpu && cudaMallocManaged(&memory, sizeof(particles), cudaMemAttachGlobal))
    memory = nullptr;
#endif
  if (memory != nullptr) return memory;
  puts(on_gpu ? "There is no usable GPU." : "Out of memory.");
  exit(on_gpu && getenv("KEEPIF_REQUIRE_GPU") == nullptr ? 77 : 1); /* ctest's "skipped" */
}

static float speed(int32_t id) { return (float)(id % 32) / 1024; }

int main(int argc, char** argv) {
  const int on_gpu = argc > 1 && strcmp(argv[1], "gpu") == 0;
  particles* p = allocate(on_gpu);
  p->count = capacity;
  for (int32_t i = 0; i < capacity; ++i) {
    p->x[i] = 0;
    p->velocity[i][0] = p->velocity[i][1] = p->velocity[i][2] = speed(i);
    p->id[i] = i;
  }

  const keepif_column columns[] = {{.data = p->x, .row_bytes = sizeof p->x[0]},
                                   {.data = p->velocity, .row_bytes = sizeof p->velocity[0]},
                                   {.data = p->id, .row_bytes = sizeof p->id[0]}};
  keepif_table* table = nullptr;
  keepif_workspace* ws = nullptr;
  must(keepif_table_create(&table, capacity, &p->count, KEEPIF_INT64, columns, 3));
  must(keepif_workspace_create(&ws, on_gpu ? KEEPIF_DEVICE : KEEPIF_HOST, table));
  const float wall = 1;
  const keepif_selector inside = keepif_keep_if(p->x, KEEPIF_FLOAT32, KEEPIF_LESS, &wall, nullptr);

  int64_t live = capacity;
  for (int step = 0; step < steps; ++step) {
    for (int64_t i = 0; i < live; ++i) p->x[i] += p->velocity[i][0];
    must(keepif_compact(ws, table, inside, nullptr, nullptr));
    must(keepif_size(ws, table, &live, nullptr));
  }
  keepif_workspace_destroy(ws);
  keepif_table_destroy(table);

  int64_t row = 0;
  int right = 1;
  for (int32_t id = 0; id < capacity; ++id) {
    if (speed(id) * steps >= wall) continue;
    right = right && p->id[row] == id && p->x[row] == speed(id) * steps;
    ++row;
  }
  right = right && row == live;
  printf("%lld particles are left: %s.\n", (long long)live, right ? "the right ones" : "WRONG");
  return !right;
}
