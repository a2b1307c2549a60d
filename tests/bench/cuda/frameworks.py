"""Checks the Python package with PyTorch, CuPy or JAX on a GPU, and times it beside that framework."""

import argparse
import contextlib
import functools
import importlib
import os
import statistics
import sys
import time
import traceback

import akscan
import numpy as np

rng = np.random.default_rng(1)
equal = np.testing.assert_array_equal


def gated_step(h, x):
    h = x[0] * h + (1 - x[0]) * x[1].tanh()
    return h, h


def gated_by_step(gates, x):
    return akscan.loop((gates, x), gated_step, 0, initial=0.0)[0]


def gated_by_loop(gates, x):
    h = 0.0
    return sys.modules["torch"].stack(
        [h := gated_step(h, pair)[0] for pair in zip(gates, x)]
    )


class Torch:
    """A rehearsal is on the CPU, because PyTorch cannot run on the simulator."""

    def __init__(self, index, rehearse):
        self.torch = self.module = importlib.import_module("torch")
        self.is_gpu = not rehearse
        self.device = f"cuda:{index}" if self.is_gpu else "cpu"
        if self.is_gpu:
            self.torch.cuda.set_device(index)

    def upload(self, values):
        return self.torch.tensor(values, device=self.device)

    def download(self, tensor):
        assert tensor.device == self.torch.device(self.device)
        return tensor.cpu().numpy()

    def wait(self, result):
        if self.is_gpu:
            self.torch.cuda.synchronize()

    def new_stream(self):
        cuda = self.torch.cuda
        return cuda.stream(cuda.Stream()) if self.is_gpu else contextlib.nullcontext()

    def more_checks(self):
        graphs = [Torch.graph] * self.is_gpu
        return [
            Torch.gradients,
            Torch.transforms,
            Torch.compiled,
            Torch.training,
            *graphs,
        ]

    def more_races(self, size):
        """Models' tensors: bf16, with gradients. PyTorch has no recurrence, so a * b stands in."""
        torch, steps = self.torch, min(4096, size // 64)
        shape = (8, steps, size // 16 // steps)
        a, b, upstream = (
            self.upload(rng.random(shape, "float32")).bfloat16() for _ in range(3)
        )

        def backward(function):
            inputs = a.detach().requires_grad_(), b.detach().requires_grad_()
            result = function(*inputs)
            return lambda: torch.autograd.grad(
                result, inputs, upstream, retain_graph=True, allow_unused=True
            )

        for axis in (1, 2):
            for name, ours, peer in (
                (
                    "cumsum",
                    lambda a, _, k=axis: akscan.cumsum(a, k),
                    lambda a, _, k=axis: a.cumsum(k),
                ),
                (
                    "logcumsumexp",
                    lambda a, _, k=axis: akscan.logcumsumexp(a, k),
                    lambda a, _, k=axis: a.logcumsumexp(k),
                ),
                (
                    "recurrence beside a * b",
                    functools.partial(akscan.recurrence, axis=axis),
                    torch.mul,
                ),
            ):
                title = f"{name}, bf16 {shape}, axis {axis}"
                yield (
                    title,
                    functools.partial(ours, a, b),
                    functools.partial(peer, a, b),
                )
                yield f"backward of {title}", backward(ours), backward(peer)

        yield from self.races_of_models(size)

    def races_of_models(self, size):
        torch = self.torch
        x = self.upload(rng.random(size // 4, "float32")).reshape(
            -1, min(4096, size // 8)
        )
        yield (
            f"cummax with indices, f32 {tuple(x.shape)}, axis 1",
            lambda: akscan.cummax(x, 1, return_indices=True),
            lambda: x.cummax(1),
        )
        turned = x.bfloat16().T
        yield (
            f"recurrence beside a * b, transposed bf16 {tuple(turned.shape)}, axis 1",
            lambda: akscan.recurrence(turned, turned),
            lambda: turned * turned,
        )
        rows = x.reshape(min(512, len(x)), 8, -1)
        yield (
            f"a Python step beside a loop, both passes, f32 {tuple(rows.shape)}",
            *(self.training_step(f, rows)[0] for f in (gated_by_step, gated_by_loop)),
        )
        inputs = rows.bfloat16().reshape(8, -1, x.shape[1] // 4)
        yield (
            f"a captured training step beside a * b, bf16 {tuple(inputs.shape)}",
            self.training_step(
                lambda a, b: akscan.recurrence(a, b, 1, initial=1), inputs, True
            )[0],
            self.training_step(torch.mul, inputs, True)[0],
        )

    def training_step(self, layer, x, is_captured=False):
        """Gives a function that takes a step, and the weights that it updates."""
        torch = self.torch
        weights = torch.zeros_like(x[0, 0]).requires_grad_()

        def step():
            loss = layer((x + weights).sigmoid(), x).square().mean()
            (gradient,) = torch.autograd.grad(loss, weights)
            weights.detach().sub_(gradient)

        if not (is_captured and self.is_gpu):
            return step, weights
        with self.new_stream():  # PyTorch asks for a first step on another stream.
            self.wait(None)
            step()
        self.wait(None)
        weights.detach().zero_()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        # A graph does not keep the tensors that it reads.
        return lambda kept=(x, weights): graph.replay(), weights

    def training(self, size):
        """A step that is replayed from a graph does what the same step does without one."""

        def layer(a, b):
            states = akscan.recurrence(a, b, 1, initial=1, heads=b > 0.9)
            states = akscan.logcumsumexp(states, 1, initial=0) + akscan.cummax(
                states, 0
            )
            return gated_by_step(a, akscan.cumprod(a, 2, exclusive=True) + states)

        x = self.upload(rng.random((4, 64, 32), "float32"))
        steps = [
            self.training_step(layer, x, is_captured) for is_captured in (True, False)
        ]
        for step, _ in steps * 2:
            step()
        assert steps[0][1].any()
        self.torch.testing.assert_close(steps[0][1], steps[1][1])

    def transforms(self, size):
        func, x = self.torch.func, self.upload(rng.random((3, 5, 7)))
        ours, right = (
            func.vmap(func.grad(lambda x, module=module: module.cumprod(x.T, 1).sum()))(
                x
            )
            for module in (akscan, self.torch)
        )
        self.torch.testing.assert_close(ours, right)
        turned = x.transpose(0, 2)
        assert not self.is_gpu or akscan.cumsum(turned, 1).stride() == turned.stride()

    def gradients(self, size):
        x = self.upload(rng.standard_normal((3, 9))).requires_grad_()
        for name in ("cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"):
            self.torch.autograd.gradcheck(
                functools.partial(getattr(akscan, name), axis=1), x
            )
        self.torch.autograd.gradcheck(
            lambda x: akscan.recurrence(x, x, initial=x[:, 0]), x
        )

    def compiled(self, size):
        def model(x):
            return akscan.recurrence(0.5, akscan.cumsum(x, 0, initial=1))

        x, backend = (
            self.upload(rng.random(size)),
            "inductor" if self.is_gpu else "aot_eager",
        )
        whole = self.torch.compile(model, fullgraph=True, backend=backend)
        self.torch.testing.assert_close(whole(x), model(x))

    def graph(self, size):
        x, graph = self.upload(np.ones(size, "int64")), self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            sums = akscan.cumsum(x)
        for value in (2, 3):
            x.fill_(value)
            graph.replay()
            equal(self.download(sums), value * np.arange(1, size + 1))


class CuPy:
    def __init__(self, index, rehearse):
        self.module = importlib.import_module("cupy")
        self.device = self.module.cuda.Device(index)
        self.device.use()

    def upload(self, values):
        return self.module.asarray(values)

    def download(self, array):
        return array.get()

    def wait(self, result):
        self.device.synchronize()

    def new_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def more_checks(self):
        return []

    def more_races(self, size):
        return []


class Jax:
    """A rehearsal is on the CPU, as PyTorch's is."""

    def __init__(self, index, rehearse):
        # Or JAX would take most of the GPU's memory, and our results are not from its pool.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.module = self.jax.numpy
        self.device = self.jax.devices("cpu" if rehearse else "cuda")[index]

    def upload(self, values):
        return self.jax.device_put(values, self.device)

    def download(self, array):
        assert array.devices() == {self.device}
        return np.asarray(array)

    def wait(self, result):
        self.jax.block_until_ready(result)

    def new_stream(self):
        return contextlib.nullcontext()  # JAX's own waits for no other.

    def more_checks(self):
        return [Jax.transforms]

    def by_jax(self, a, b, axis):
        def combine(p, q):
            return q[0] * p[0], q[0] * p[1] + q[1]

        return self.jax.lax.associative_scan(combine, (a, b), axis=axis)[1]

    def both_passes(self, function):
        def passes(a, b):
            states, pull = self.jax.vjp(function, a, b)
            return states, pull(b)

        return passes

    def transforms(self, size):
        """The handler, with XLA's stream and scratch, between XLA's own kernels."""
        jax, x = self.jax, self.upload(rng.random((2, 300, 8)))

        def by_step(a, b, axis):
            return akscan.loop(
                (a, b), lambda h, x: (x[0] * h + x[1],) * 2, axis, initial=0.0
            )[0]

        right, *ours = (
            jax.jit(
                jax.vmap(self.both_passes(lambda a, b, f=f: f(a / 2, b + 1, 0) * 2))
            )(x, x)
            for f in (self.by_jax, akscan.recurrence, by_step)
        )
        for each in ours:
            jax.tree.map(np.testing.assert_allclose, each, right)
        ones = self.upload(np.ones(size, "int64"))
        sums = jax.jit(lambda x, keys: akscan.cumsum(x + 1, initial=1, keys=keys))(
            ones, ones
        )
        equal(self.download(sums), 2 * np.arange(size) + 3)

    def more_races(self, size):
        steps = min(4096, size // 64)
        shape = (8, steps, size // 16 // steps)
        a, b = (
            self.upload(rng.random(shape, "float32")).astype("bfloat16") for _ in "ab"
        )
        for name, way in (("jit", lambda f: f), ("jit and grad", self.both_passes)):
            for axis in (1, 2):
                functions = (
                    functools.partial(f, axis=axis)
                    for f in (akscan.recurrence, self.by_jax)
                )
                yield (
                    f"{name} of recurrence beside associative_scan, bf16 {shape}, axis {axis}",
                    *(functools.partial(self.jax.jit(way(f)), a, b) for f in functions),
                )


def operations(side, size):
    values = rng.integers(-9, 9, (4, size // 4), "int32")
    x, keys = side.upload(values), np.arange(size) // 16
    equal(side.download(akscan.cumsum(x)), np.cumsum(values))
    equal(side.download(akscan.cummax(x, 0)), np.maximum.accumulate(values, 0))
    equal(
        side.download(akscan.recurrence(1, x, initial=[1, 2, 3, 4])),
        values.cumsum(1) + [[1], [2], [3], [4]],
    )
    equal(side.download(akscan.reduce(x, "add", 1, map="x * x")), (values**2).sum(1))
    equal(side.download(akscan.select(values > 0, x)[0]), values[values > 0])
    _, sums = akscan.reduce_by_key(keys, side.upload(values.ravel()))
    equal(side.download(sums), values.reshape(-1, 16).sum(1))
    equal(side.download(akscan.argsort(x)), np.argsort(values, kind="stable"))


def stream_order(side, size):
    """Each side reads what the other has only just queued, on a stream that waits for no other."""
    with side.new_stream():
        x = side.upload(np.ones(size, "int64"))
        for _ in range(4):
            x = akscan.cumsum(side.module.cumsum(x, 0))
        actual = side.download(x)
    equal(
        actual,
        functools.reduce(lambda x, _: x.cumsum(), range(8), np.ones(size, "int64")),
    )


def race(side, name, ours, peer, most_repeats):
    def seconds(function, repeats):
        side.wait(None)
        started = time.perf_counter()
        for _ in range(repeats):
            result = function()
        side.wait(result)
        return (time.perf_counter() - started) / repeats

    def timer(function):
        """After a run that compiles. A peer may take a second where we take a millisecond."""
        seconds(function, 1)
        repeats = min(most_repeats, 1 + int(0.02 / seconds(function, 1)))
        return functools.partial(seconds, function, repeats)

    time_ours, time_peer = timer(ours), timer(peer)
    rounds = [(time_ours(), time_peer()) for _ in range(7)]
    ratio = statistics.median(theirs / mine for mine, theirs in rounds)
    mine = statistics.median(mine for mine, _ in rounds)
    print(f"{name:68} {mine * 1e6:9.1f} us  {ratio:.2f} times as fast", flush=True)


def races(side, size, repeats):
    vector = side.upload(rng.random(size, "float32"))
    matrix, widths = vector.reshape(-1, 256), (7, 33, min(50257, size // 8 + 1))
    for x, axis, kind in [
        (vector, 0, ""),
        (vector[:1024], 0, ""),
        (matrix, 1, ""),
        (matrix, 0, ""),
        (matrix.T, 1, "transposed "),
        (matrix.T, 0, "transposed "),
        *((vector[: size // 4 // n * n].reshape(-1, n), 1, "") for n in widths),
    ]:
        sums = (
            functools.partial(module.cumsum, x, axis)
            for module in (akscan, side.module)
        )
        race(side, f"cumsum, {kind}f32 {tuple(x.shape)}, axis {axis}", *sums, repeats)
    x = side.upload(rng.random(size // 4, "float32"))
    race(
        side,
        f"sort f32 {size // 4}",
        lambda: akscan.sort(x),
        lambda: side.module.sort(x),
        repeats,
    )
    for name, ours, peer in side.more_races(size):
        race(side, name, ours, peer, repeats)


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    sides = {"torch": Torch, "cupy": CuPy, "jax": Jax}
    parser.add_argument("framework", choices=sides)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--rehearse", action="store_true", help="small sizes")
    options = parser.parse_args(arguments)
    index = int(options.device.partition(":")[2] or 0)
    side = sides[options.framework](index, options.rehearse)

    failures = 0
    for check in (operations, stream_order, *side.more_checks()):
        try:
            check(side, 2**10 if options.rehearse else 2**24)
            print(f"{check.__name__}: passed", flush=True)
        except Exception:  # noqa: BLE001
            failures += 1
            print(f"{check.__name__}: FAILED\n{traceback.format_exc()}", flush=True)
    races(side, *((2**10, 1) if options.rehearse else (2**27, 10)))
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
