# Where a quantile falls among sorted numbers, and its value between two of them.
import: [operations.yaml]

functions:
  quantile_place:
    doc: |
      A place that misses a rank only by the rounding of q is that rank, since the least share of a
      huge neighbour would swamp the value there.
    params: {q: f64, numbers: i64}
    returns: f64
    body: |
      f64 place = q * (f64)max(numbers - 1, 0);
      return abs(place - rint(place)) <= 2 * epsilon(f64) * place ? rint(place) : place;

  lower_rank:
    doc: The quantile lies between the number of this rank and the next.
    params: {q: f64, numbers: i64}
    returns: i64
    body: return max(0, min((i64)quantile_place(q, numbers), numbers - 1));

  blend:
    doc: The value `share` of the way from `low` to `high`, short of `high` itself.
    params: {low: f64, high: f64, share: f64}
    returns: f64
    body: |
      if (share == 0 || low == high) return low;
      if (share == 0.5 && isfinite(low + high)) return (low + high) / 2;
      f64 gap = high - low;
      if (!isfinite(gap)) return low * (1 - share) + high * share;
      return share < 0.5 ? low + gap * share : high - gap * (1 - share);

  interpolate:
    types: [T, R]
    params: {q: f64, numbers: i64, low: T, high: T, result: out R}
    body: |
      f64 share = quantile_place(q, numbers) - (f64)lower_rank(q, numbers);
      if (is_complex(T))
        result = (R)c128(blend(low.real, high.real, share), blend(low.imag, high.imag, share));
      else
        result = (R)(blend((f64)low, (f64)high, share) +
                     blend(rounding_error(low), rounding_error(high), share));
