# Some fields of an array of structs.
module: loops_structs
structs:
  Particle: {position: "f32[3]", velocity: "f32[3]", mass: f32, charge: f32}
  Echo: {x: f32, y: f32, z: f32, intensity: f32, time: f32}
kernels:
  kinetic_energy:
    params: {particles: "in Particle[n]", energies: "out f32[n]"}
    over: {i: n}
    body: |
      f32 squares = 0;
      for (i32 axis = 0; axis < 3; axis++)
        squares += particles[i].velocity[axis] * particles[i].velocity[axis];
      energies[i] = 0.5 * particles[i].mass * squares;

  drift:
    params: {particles: "inout Particle[n]"}
    over: {i: n}
    body: |
      for (i32 axis = 0; axis < 3; axis++)
        particles[i].position[axis] += 0.01 * particles[i].velocity[axis];

  echo_ranges:
    params: {echoes: "in Echo[n]", ranges: "out f32[n]"}
    over: {i: n}
    body: |
      f32 x = echoes[i].x, y = echoes[i].y, z = echoes[i].z;
      ranges[i] = sqrt(x * x + y * y + z * z);
