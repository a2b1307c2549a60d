// A selective scan and its backward pass, fused by hand for AVX2: what steps.py holds the
// generated kernels against.
#include <immintrin.h>
typedef float V __attribute__((vector_size(32), aligned(4)));
enum { N = 16, K = 32 }; // The state's size, and the steps between checkpoints.
static inline V vexp(V x) {
    x = _mm256_max_ps(x * 1.44269504f, _mm256_set1_ps(-126));
    V k = _mm256_round_ps(x, 8), f = x - k;
    V p = 1 + f * (.693147182f +
                   f * (.240226477f +
                        f * (.0555033237f +
                             f * (.00961843692f + f * (.00133988739f + f * .000153533620f)))));
    return (V)_mm256_add_epi32((__m256i)p, _mm256_slli_epi32(_mm256_cvtps_epi32(k), 23));
}
#define AT(p, t, j) (*(V *)((p) + (long)(t)*D + d + 8 * (j)))
// Selective scan of one sequence. u, dt, y: (L, D); A: (N, D); B, C: (L, N); saved: (L / K, N, D).
void forward(int L, int D, float *u, float *dt, float *A, float *B, float *C, float *y,
             float *saved) {
#pragma omp parallel
    for (int t0 = 0; t0 < L; t0 += K)
#pragma omp for schedule(static) nowait
        for (int d = 0; d < D; d += 8) {
            V h[N], a[N];
            for (int n = 0; n < N; n++)
                a[n] = AT(A, n, 0), h[n] = t0 ? AT(saved, (t0 / K - 1) * N + n, 0) : (V){0};
            for (int t = t0; t < t0 + K; t++) {
                V s = AT(dt, t, 0), x = s * AT(u, t, 0), sum = {0};
                for (int n = 0; n < N; n++)
                    h[n] = vexp(s * a[n]) * h[n] + x * B[t * N + n], sum += h[n] * C[t * N + n];
                AT(y, t, 0) = sum;
            }
            for (int n = 0; n < N; n++) AT(saved, t0 / K * N + n, 0) = h[n];
        }
}
// dA, dB, dC and carry (N, D) come in as zeros. States are recomputed K steps at a time.
void backward(int L, int D, float *u, float *dt, float *A, float *B, float *C, float *dy,
              float *saved, float *du, float *ddt, float *dA, float *dB, float *dC, float *carry) {
#pragma omp parallel
    for (int t0 = L - K; t0 >= 0; t0 -= K) {
        V sb[K][N] = {0}, sc[K][N] = {0};
#pragma omp for schedule(static) nowait
        for (int d = 0; d < D; d += 8) {
            V h[K + 1][N], e[K][N], a[N], g[N], da[N];
            for (int n = 0; n < N; n++)
                a[n] = AT(A, n, 0), g[n] = AT(carry, n, 0), da[n] = AT(dA, n, 0),
                h[0][n] = t0 ? AT(saved, (t0 / K - 1) * N + n, 0) : (V){0};
            for (int k = 0, t = t0; k < K; k++, t++) {
                V s = AT(dt, t, 0), x = s * AT(u, t, 0);
                for (int n = 0; n < N; n++)
                    e[k][n] = vexp(s * a[n]), h[k + 1][n] = e[k][n] * h[k][n] + x * B[t * N + n];
            }
            for (int k = K - 1, t = t0 + k; k >= 0; k--, t--) {
                V s = AT(dt, t, 0), v = AT(u, t, 0), x = s * v, w = AT(dy, t, 0), dx = {0},
                  ds = {0};
                for (int n = 0; n < N; n++) {
                    V G = g[n] + w * C[t * N + n], z = (g[n] = G * e[k][n]) * h[k][n];
                    sc[k][n] += w * h[k + 1][n], sb[k][n] += G * x, dx += G * B[t * N + n],
                        ds += z * a[n], da[n] += z * s;
                }
                AT(du, t, 0) = dx * s, AT(ddt, t, 0) = ds + dx * v;
            }
            for (int n = 0; n < N; n++) AT(carry, n, 0) = g[n], AT(dA, n, 0) = da[n];
        }
#pragma omp critical
        for (int k = 0; k < K; k++)
            for (int n = 0; n < N; n++)
                for (int j = 0; j < 8; j++)
                    dB[(t0 + k) * N + n] += sb[k][n][j], dC[(t0 + k) * N + n] += sc[k][n][j];
    }
}
