"""Processor instructions on bits and lanes that Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from ..lanes import WIDTH

ROW = 64
RUN = 32
"""So many voxels are compared at once."""
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


@intrinsic
def lowest_bit(context: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), lower


@intrinsic
def without_lowest_bit(context: Any, bits: Any) -> Any:
    """Numba's own `bits - 1` is undefined where only the sign bit is set."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.and_(values[0], builder.sub(values[0], values[0].type(1)))

    return types.int64(types.int64), lower


@intrinsic
def bit_count(context: Any, bits: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), lower


@intrinsic
def mirrored(context: Any, bits: Any) -> Any:
    """The lowest `RUN` bits in the opposite order."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.lshr(builder.bitreverse(values[0]), values[0].type(64 - RUN))

    return types.int64(types.int64), lower


@intrinsic
def bytes_at(context: Any, address: Any, length: Any) -> Any:
    """An array of memory that something else keeps alive."""
    kind = types.Array(types.uint8, 1, "C")

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, one = context.make_array(kind)(context, builder), values[1].type(1)
        start = builder.inttoptr(values[0], cgutils.voidptr_t)
        context.populate_array(
            array, data=start, shape=[values[1]], strides=[one], itemsize=one, meminfo=None
        )
        return array._getvalue()

    return kind(types.int64, types.int64), lower


def _run_at(context: Any, builder: Any, kind: Any, array: Any, at: Any, item: Any) -> Any:
    """The address of `RUN` numbers of the type `item`, from a flat index of a contiguous array."""
    given = context.make_array(kind)(context, builder, array)
    if config.BOUNDSCHECK:
        for index in at, builder.add(at, at.type(RUN * item.width // kind.dtype.bitwidth - 1)):
            cgutils.do_boundscheck(context, builder, index, given.nitems)
    return builder.bitcast(builder.gep(given.data, [at]), ir.VectorType(item, RUN).as_pointer())


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(RUN)), ir.IntType(64))


@intrinsic
def matching(context: Any, memory: Any, at: Any, code: Any) -> Any:
    """One bit for each of `RUN` numbers, of the type of `code`, that equals it."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        run = builder.load(
            _run_at(context, builder, memory, values[0], values[1], values[2].type), align=1
        )
        codes = builder.insert_element(run, values[2], ir.IntType(32)(0))
        codes = builder.shuffle_vector(codes, run, ir.VectorType(ir.IntType(32), RUN)(None))
        return _as_bits(builder, builder.icmp_unsigned("==", run, codes))

    return types.int64(memory, types.intp, code), lower


@intrinsic
def changing(context: Any, array: Any, at: Any) -> Any:
    """One bit for each of `RUN` numbers that differs from the one before it."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        item, before = ir.IntType(array.dtype.bitwidth), builder.sub(values[1], values[1].type(1))
        runs = (_run_at(context, builder, array, values[0], n, item) for n in (before, values[1]))
        loaded = [builder.load(run, align=1) for run in runs]
        return _as_bits(builder, builder.icmp_unsigned("!=", *loaded))

    return types.int64(array, types.intp), lower


@intrinsic
def spread(context: Any, bits: Any, memory: Any, at: Any) -> Any:
    """Set `RUN` bytes to 0 or 1, each by its bit."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        run = _run_at(context, builder, memory, values[1], values[2], ir.IntType(8))
        flags = builder.trunc(values[0], ir.IntType(RUN))
        flags = builder.bitcast(flags, ir.VectorType(ir.IntType(1), RUN))
        builder.store(builder.zext(flags, ir.VectorType(ir.IntType(8), RUN)), run, align=1)
        return context.get_dummy_value()

    return types.void(types.int64, memory, types.intp), lower


@intrinsic
def lanes_less(context: Any, a: Any, b: Any) -> Any:
    """One bit for each lane in which `a` is less than `b`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(a, a), lower


@intrinsic
def least_of_rows(
    context: Any, table: Any, keys: Any, cell: Any, steps: Any, count: Any, least: Any
) -> Any:
    """Set `least` to the least of `table[keys.flat[cell + steps[n]], n]`, for n below `count`.

    Those are rows of `ROW` bytes, which stay in vector registers meanwhile.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = [
            context.make_array(signature.args[at])(context, builder, values[at])
            for at in (0, 1, 3, 5)
        ]
        rows = ir.VectorType(ir.IntType(8), ROW)
        first, result = (builder.bitcast(arrays[at].data, rows.as_pointer()) for at in (0, 3))
        so_far = cgutils.alloca_once_value(builder, rows([255] * ROW))
        with cgutils.for_range(builder, values[4]) as loop:
            flat = builder.add(values[2], builder.load(builder.gep(arrays[2].data, [loop.index])))
            if config.BOUNDSCHECK:
                cgutils.do_boundscheck(context, builder, flat, arrays[1].nitems)
            key = builder.zext(builder.load(builder.gep(arrays[1].data, [flat])), flat.type)
            at = builder.add(builder.mul(key, flat.type(table.shape[1])), loop.index)
            old, new = builder.load(so_far), builder.load(builder.gep(first, [at]), align=1)
            builder.store(builder.select(builder.icmp_unsigned("<", new, old), new, old), so_far)
        builder.store(builder.load(so_far), result, align=1)
        return context.get_dummy_value()

    return types.void(table, keys, types.intp, steps, types.intp, least), lower


def _reduced(builder: Any, function: str, integers: Any) -> Any:
    """Numbers that are not negative are in the order of their bits."""
    name = f"llvm.vector.reduce.{function}.v{WIDTH}i32"
    kind = ir.FunctionType(_INTEGERS.element, [_INTEGERS])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [integers])


@intrinsic
def largest(context: Any, lanes: Any) -> Any:
    """The largest of single-precision lanes that are not negative."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = _reduced(builder, "smax", builder.bitcast(values[0], _INTEGERS))
        return builder.bitcast(bits, ir.FloatType())

    return types.float32(lanes), lower


@intrinsic
def least_lane(context: Any, lanes: Any) -> Any:
    """Which of single-precision lanes that are not negative is least, up to rounding."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rounded = builder.and_(builder.bitcast(values[0], _INTEGERS), _INTEGERS([-WIDTH] * WIDTH))
        least = _reduced(builder, "smin", builder.or_(rounded, _INTEGERS(list(range(WIDTH)))))
        return builder.zext(builder.and_(least, least.type(WIDTH - 1)), ir.IntType(64))

    return types.int64(lanes), lower
