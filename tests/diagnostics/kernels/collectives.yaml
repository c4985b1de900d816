structs:
  Large: {values: "f32[65]"}
kernels:
  greedy:
    registers: 256
    # 16: error: a thread can be given from 24 to 255 registers
    body: return;
  crowded:
    registers: 129
    grid: 1
    block: [32, 16]
    # 13: error: a block of 512 threads cannot have 129 registers for each; at most 384 threads can
    body: return;
  snug: {registers: 128, grid: 1, block: [32, 16], body: return;}
  whole:
    body: |
      Large large;
      large = warp_shuffle(large, 0);
      // 28: error: a shuffle takes a struct of up to 256 bytes, but Large is larger
