# From random bits to floats. Each function uses one word and follows its order, so a quasi-random
# sequence keeps its structure. A word of w bits, read as unsigned, stands for (bits + 0.5) / 2^w.
constants:
  # With x = 2p - 1 and w = -log(1 - x^2), the normal quantile of p is x times a smooth function of
  # w. These are least-squares fits to it, highest power first, with a relative error of 1.2e-7.
  NORMAL_CENTRE_FIT: # in w - 2.5, for w up to 5
    type: f32[9]
    value: [3.95832096e-08, 4.851791e-07, -4.98119471e-06, -6.20788023e-06, 0.000309115101,
            -0.00177304179, -0.00590812974, 0.348802686, 2.12331367]
  NORMAL_TAIL_FIT: # in sqrt(w) - 4.5, for p down to 2^-65
    type: f32[13]
    value: [-2.69402506e-07, 1.13776743e-07, 4.22967832e-06, -5.09515166e-06, -1.20394016e-05,
            6.83932331e-06, 4.46236591e-05, -7.47551312e-05, 0.000181762342, -0.000598736806,
            0.000472833519, 1.42868328, 6.14440918]

functions:
  uniform_f32:
    doc: Between 0 and 1, and never either. It takes the top 23 bits.
    <<: &single {types: [Word], params: {bits: Word}, returns: f32}
    body: |
      if (sizeof(Word) < 4) return (f32)uniform_f64(bits);
      return ((f32)(random_widened(bits) >> 41) + 0.5) * 0x1p-23;

  uniform_f64:
    doc: Between 0 and 1, and never either. It takes up to 52 bits.
    <<: &double {types: [Word], params: {bits: Word}, returns: f64}
    body: |
      const i32 WIDTH = 8 * sizeof(Word);
      if (sizeof(Word) < 8)
        return ((f64)(u32)(random_widened(bits) >> (64 - WIDTH)) + 0.5) / (f64)((u64)1 << WIDTH);
      return ((f64)(random_widened(bits) >> 12) + 0.5) * 0x1p-52;

  normal_f32:
    doc: A standard normal value, by the inverse of the distribution function.
    <<: *single
    body: |
      f32 tail, inside;
      bool is_upper = random_split(bits, tail, inside);
      f32 size = inside * normal_ratio(tail);
      return is_upper ? size : -size;

  normal_f64:
    doc: The same in double precision.
    <<: *double
    body: |
      f64 tail, inside;
      bool is_upper = random_split(bits, tail, inside);
      f64 size = inside * normal_ratio((f32)tail);

      // One step of Halley's method triples the number of right digits.
      f64 scaled = size * sqrt(0.5);
      f64 excess = inside < 0.5 ? inside - erf(scaled) : erfc(scaled) - tail;
      f64 step = excess * sqrt(M_PI / 2) * exp(size * size / 2);
      size += step / (1 - size * step / 2);
      return is_upper ? size : -size;

  random_widened:
    doc: The word in the top bits of a u64. The `|` refuses a float, which is no random word.
    types: [Word]
    params: {bits: Word}
    returns: u64
    body: return (u64)(bits | 0) << (64 - 8 * sizeof(Word));

  random_split:
    doc: Whether p is above a half. Gives |2p - 1| and its distance from 1, each to full precision.
    types: [Word, T]
    params: {bits: Word, tail: out T, inside: out T}
    returns: bool
    body: |
      // The top bit says which half, and the others, inverted in the upper one, how far in.
      const Word HALF = is_signed(Word) ? max_value(Word) : max_value(Word) / 2;
      bool is_upper = (bits & HALF) != bits;
      Word from_edge = is_upper ? (Word)~bits : bits;
      tail = ((T)from_edge + 0.5) / ((T)HALF + 1);
      inside = ((T)(HALF - from_edge) + 0.5) / ((T)HALF + 1);
      return is_upper;

  normal_ratio:
    params: {tail: f32}
    returns: f32
    body: |
      f32 w = -log(tail * (2 - tail)), ratio = 0;
      if (w < 5) {
        for (i32 i = 0; i < len(NORMAL_CENTRE_FIT); i++)
          ratio = ratio * (w - 2.5) + NORMAL_CENTRE_FIT[i];
      } else {
        for (i32 i = 0; i < len(NORMAL_TAIL_FIT); i++)
          ratio = ratio * (sqrt(w) - 4.5) + NORMAL_TAIL_FIT[i];
      }
      return ratio;
