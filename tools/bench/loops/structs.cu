// The twins of structs.yaml in CUDA C.
#include "twin.cuh"

struct Particle {
    float position[3], velocity[3], mass, charge;
};

struct Echo {
    float x, y, z, intensity, time;
};

TWIN kinetic_energy(In<Particle> particles, Out<float> energies, int n) {
    int i = index_x();
    if (i >= n)
        return;
    float squares = 0;
    for (int axis = 0; axis < 3; axis++)
        squares += particles[i].velocity[axis] * particles[i].velocity[axis];
    energies[i] = 0.5f * particles[i].mass * squares;
}

TWIN drift(Out<Particle> particles, int n) {
    int i = index_x();
    if (i >= n)
        return;
    for (int axis = 0; axis < 3; axis++)
        particles[i].position[axis] += 0.01f * particles[i].velocity[axis];
}

TWIN echo_ranges(In<Echo> echoes, Out<float> ranges, int n) {
    int i = index_x();
    if (i >= n)
        return;
    float x = echoes[i].x, y = echoes[i].y, z = echoes[i].z;
    ranges[i] = sqrtf(x * x + y * y + z * z);
}
