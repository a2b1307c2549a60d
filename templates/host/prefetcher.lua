-- How the vector kernels prefetch: evenly over their steps, so that memory is read while they compute.
return [[
  typedef struct {
      const host_prefetch *given;
      uintptr_t dense, other;
      intptr_t pace, other_pace, other_due;
      size_t turn; // The step from which on it goes to `next`.
  } prefetcher;

  INLINE prefetcher prefetcher_open(const host_prefetch *given, size_t steps) {
      prefetcher self = {given, given->dense.at, given->other.at, .turn = steps};
      if (steps) self.pace = given->dense.bytes / (intptr_t)steps;
      if (steps && given->other.bytes) self.other_pace = labs(given->other.bytes) / (intptr_t)steps + 1;
      if (given->dense.next && self.pace) self.turn -= HOST_PREFETCH_BYTES / (size_t)labs(self.pace);
      return self;
  }

  INLINE void prefetcher_turn(prefetcher *self) {
      self->dense = self->given->dense.next;
      if (self->given->other.next) self->other = self->given->other.next;
  }

  INLINE void prefetcher_advance(prefetcher *self, int vectors) {
      EACH(line, (vectors * ${bytes} + HOST_LINE_BYTES - 1) / HOST_LINE_BYTES)
          __builtin_prefetch((const void *)(self->dense + (size_t)line * HOST_LINE_BYTES));
      self->dense += (uintptr_t)self->pace;
      if (LIKELY(!self->other_pace)) return;
      const intptr_t line = self->given->other.bytes < 0 ? -HOST_LINE_BYTES : HOST_LINE_BYTES;
      for (self->other_due += self->other_pace; self->other_due > 0; self->other_due -= HOST_LINE_BYTES) {
          __builtin_prefetch((const void *)self->other);
          self->other += (uintptr_t)line;
      }
  }
]]
