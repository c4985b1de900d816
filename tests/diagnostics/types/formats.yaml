kernels:
  k:
    params: {f: f32, s: i32, x: "inout f32[n]"}
    body: |
      u8 text[16];
      printf(s);
      // 14: error: a format must be a string in double quotes
      // fix: write, for example, "%d" before the value
      printf("%d\n", f);
      // 22: error: `%d` takes an integer, but `f` is f32
      // fix: use %f or %g
      printf("%f\n", s);
      // 22: error: `%f` takes a float, but `s` is i32
      // fix: use %d
      printf("%s\n", x);
      // 22: error: `%s` takes a u8 array, but `x` is an array of f32 with 1 axis
      printf("%d %d\n", s);
      // 14: error: this format takes 2 values, but is given 1
      printf("%p\n", s);
      // 14: error: this format has an unknown conversion, `%p`
      // fix: use %d, %u, %x, %o, %c, %s, %f, %e, %g or %a; a percent sign is %%
      printf("%8F\n", f);
      // 14: error: this format has an unknown conversion, `%8F`
      printf("%*d\n", 4, s);
      // 14: error: a width or a precision cannot be an argument
      printf("%4097d\n", s);
      // 14: error: a width or a precision is at most 4096
      printf("%4096d\n", s);
      printf("%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d",
             s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s);
      printf("%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d", s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s,s);
      // 7: error: this `printf` has 33 values, past the GPU's limit of 32
      // fix: split it into several calls
      printf("a\0b");
      // 14: error: a format cannot hold a 0 byte
      // fix: use %c with a 0
      format("%d", s);
      // 14: error: a kernel cannot allocate text, so `format` first takes the array to write to
      // fix: declare u8 text[32]; and write format(text, "%d", value)
      format(x, "%d", s);
      // 14: error: `format` writes to a u8 array of one axis, but `x` is an array of f32 with 1
      format(text, "%g", f);
      // 26: error: `format` writes integers, characters and u8 arrays, but not floats
