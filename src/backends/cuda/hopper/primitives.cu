// Hopper's asynchronous instructions: barriers in shared memory, tensor copies and wgmma.

struct alignas(64) TensorMap {
  u64 opaque[16];
};

#define DEVICE __device__ __forceinline__

// A tensor copy lays out rows of this many bytes, swizzled as wgmma reads them.
constexpr int row_bytes = 128;

DEVICE u32 shared_address(const void* pointer) { return (u32)__cvta_generic_to_shared(pointer); }
DEVICE int lane() { return threadIdx.x % 32; }
// Tells the compiler that it is the same all through a warp.
DEVICE int uniform(int x) { return __shfl_sync(~0u, x, 0); }
DEVICE int warpgroup() { return uniform(threadIdx.x / 128); }

template <int count>
DEVICE void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}
template <int count>
DEVICE void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}

struct Barrier {
  u64 state;

  DEVICE u32 address() const { return shared_address(this); }
  DEVICE void start(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals));
  }
  // Its phase then lasts until copies have brought so many bytes.
  DEVICE void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }
  DEVICE void arrive_as_warp() {
    __syncwarp();
    if (lane() == 0)
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }
  // At its twin in each block of a cluster of two.
  DEVICE void arrive_in_cluster_as_warp() {
    if (lane() >= 2) return;
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
        "mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(address()),
        "r"(lane())
        : "memory");
  }
  DEVICE void wait(int parity) {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(address()),
        "r"(parity)
        : "memory");
  }
};

// A place in a ring of buffers, which a producer and its consumers each go round.
template <int slots>
struct Cursor {
  int slot = 0, parity = 0;

  DEVICE Cursor next() {
    const Cursor old = *this;
    if (++slot == slots) slot = 0, parity ^= 1;
    return old;
  }
};

template <int slots>
struct Ring {
  Barrier full[slots], empty[slots];

  DEVICE void start(int producers, int consumers) {
    for (int slot = 0; slot < slots; ++slot) {
      full[slot].start(producers);
      empty[slot].start(consumers);
    }
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  // These two wait for the next slot, and give its number.
  DEVICE int claim(Cursor<slots>& cursor) {
    const Cursor<slots> at = cursor.next();
    empty[at.slot].wait(at.parity ^ 1);
    return at.slot;
  }
  DEVICE int receive(Cursor<slots>& cursor) {
    const Cursor<slots> at = cursor.next();
    full[at.slot].wait(at.parity);
    return at.slot;
  }
  DEVICE void release(int slot) { empty[slot].arrive_as_warp(); }
};

// What lies outside the tensor arrives as zeros.
DEVICE void copy_box(void* to, const TensorMap& map, Barrier& done, int x, int y, int z, int w) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4, %5, %6}], [%2];" ::"r"(shared_address(to)),
      "l"(&map), "r"(done.address()), "r"(x), "r"(y), "r"(z), "r"(w)
      : "memory");
}

// To the same place in both blocks of a cluster.
DEVICE void multicast_box(void* to, const TensorMap& map, Barrier& done, int x, int y, int z,
                          int w) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%3, %4, %5, %6}], [%2], %7;" ::"r"(shared_address(to)),
      "l"(&map), "r"(done.address()), "r"(x), "r"(y), "r"(z), "r"(w), "h"((u16)3)
      : "memory");
}

// A matrix in shared memory, as wgmma takes it. If the depth goes across its rows, it may be
// several panels wide, which lie `panel_bytes` apart.
struct Descriptor {
  u32 low;

  DEVICE Descriptor(const void* start, int panel_bytes = 16)
      : low(shared_address(start) >> 4 & 0x3fff | panel_bytes >> 4 << 16) {}
  DEVICE u64 operator+(int bytes) const {
    constexpr u64 swizzle = 1ull << 62, eight_rows = u64{8 * row_bytes >> 4} << 32;
    return swizzle | eight_rows | (low + (bytes >> 4));
  }
};

DEVICE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEVICE void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int still_running>
DEVICE void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(still_running) : "memory");
}

// The compiler does not know that wgmma goes on using registers, so no access may pass these.
template <int count>
DEVICE void pin(f32 (&registers)[count]) {
#pragma unroll
  for (int i = 0; i < count; ++i) asm volatile("" : "+f"(registers[i])::"memory");
}
template <int count>
DEVICE void pin(u32 (&registers)[count]) {
#pragma unroll
  for (int i = 0; i < count; ++i) asm volatile("" : "+r"(registers[i])::"memory");
}

// A warpgroup's totals have 64 rows. Of each 8 columns a thread has 2, in a row and 8 rows below.
DEVICE int first_row_of_thread() { return threadIdx.x % 128 / 32 * 16 + lane() / 4; }
DEVICE int first_column_of_thread() { return lane() % 4 * 2; }
DEVICE constexpr int half_of(int total) { return total / 2 % 2; }
DEVICE constexpr int column_of(int total) { return total / 4 * 8 + total % 2; }

template <bool is_bfloat>
DEVICE u32 packed(f32 first, f32 second) {
  u32 both;
  if (is_bfloat) {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(both) : "f"(first), "f"(second));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(both) : "f"(first), "f"(second));
  }
  return both;
}
