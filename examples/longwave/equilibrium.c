/* Marches one clear column to radiative-convective equilibrium at fixed relative humidity, in the manner of Manabe &
 * Wetherald (1967), then doubles its CO2.
 *
 *     cc equilibrium.c -I include -L build -lnatal_longwave -lm && LD_LIBRARY_PATH=build ./a.out
 *
 * Sunlight is prescribed: a small part heats the ozone layer, and the rest the ground. */
#include <math.h>
#include <natal/longwave.h>
#include <stdio.h>
#include <stdlib.h>

enum { layers = 40 };

static const double sunlight = 260, ozone_share = 0.03; /* W/m2 absorbed; more than the Earth's, which has clouds */
static const double lapse_exponent = 287.0 * 6.5e-3 / 9.80665; /* T goes as p to this power at 6.5 K/km */
static const double capacity_per_pascal = 1004.64 / 9.80665;   /* J/(m2 K Pa) */
static const double ground_capacity = 2e5, time_step = 6 * 3600;

/* Layer 0 is the lowest. */
typedef struct {
  double p_lev[layers + 1], p_lay[layers], t_lev[layers + 1], t_lay[layers], t_sfc;
  double h2o[layers], o3[layers], co2, solar_heating[layers];
  double flux_up[layers + 1], flux_down[layers + 1], heating[layers];
} Column;

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", natal_longwave_error());
  exit(status);
}

static double capacity(const Column* c, int k) { return capacity_per_pascal * (c->p_lev[k] - c->p_lev[k + 1]); }

static void start(Column* c) {
  double ozone = 0;
  c->t_sfc = 288;
  for (int k = 0; k <= layers; ++k) c->p_lev[k] = 1e5 * pow(1 - k / (layers + 1.5), 2.5);
  for (int k = 0; k < layers; ++k) {
    const double p = c->p_lay[k] = (c->p_lev[k] + c->p_lev[k + 1]) / 2;
    c->t_lay[k] = fmax(c->t_sfc * pow(p / 1e5, lapse_exponent), 215);
    c->o3[k] = 3e-8 + 7.5e-6 * exp(-pow(log(p / 800), 2) / 2.4);
    ozone += c->o3[k] * capacity(c, k) / sqrt(p);
  }
  for (int k = 0; k < layers; ++k) c->solar_heating[k] = sunlight * ozone_share * c->o3[k] / sqrt(c->p_lay[k]) / ozone;
}

static void moisten(Column* c) {
  for (int k = 0; k < layers; ++k) {
    const double saturated = 611 * exp(5420 * (1 / 273.15 - 1 / c->t_lay[k])) / c->p_lay[k];
    const double moist = 0.77 * (c->p_lay[k] / 1e5 - 0.02) / 0.98 * saturated;
    c->h2o[k] = fmax(k > 0 ? fmin(moist, c->h2o[k - 1]) : moist, 4.8e-6);
  }
}

static void radiate(natal_longwave* solver, Column* c) {
  static const double o2 = 0.21, n2 = 0.78, ch4 = 1.7e-6, n2o = 3e-7;
  c->t_lev[0] = c->t_sfc;
  for (int k = 1; k < layers; ++k) c->t_lev[k] = (c->t_lay[k - 1] + c->t_lay[k]) / 2;
  c->t_lev[layers] = c->t_lay[layers - 1];
  const natal_longwave_columns in = {.columns = 1,
                                     .layers = layers,
                                     .p_lay = {c->p_lay, 0, 1},
                                     .p_lev = {c->p_lev, 0, 1},
                                     .t_lay = {c->t_lay, 0, 1},
                                     .t_lev = {c->t_lev, 0, 1},
                                     .gas = {[NATAL_H2O] = {c->h2o, 0, 1},
                                             [NATAL_O3] = {c->o3, 0, 1},
                                             [NATAL_CO2] = {&c->co2, 0, 0},
                                             [NATAL_O2] = {&o2, 0, 0},
                                             [NATAL_N2] = {&n2, 0, 0},
                                             [NATAL_CH4] = {&ch4, 0, 0},
                                             [NATAL_N2O] = {&n2o, 0, 0}}};
  const natal_longwave_fluxes out = {
      .flux_up = {c->flux_up, 0, 1}, .flux_down = {c->flux_down, 0, 1}, .heating_rate = {c->heating, 0, 1}};
  check(natal_longwave_compute(solver, &in, &out, NULL));
}

/* Mixes the ground and the layers above it to the critical lapse rate, as high as they exceed it, keeping their heat.
 */
static void convect(Column* c) {
  double heat = ground_capacity * c->t_sfc, weight = ground_capacity;
  int top = 0;
  for (; top < layers; ++top) {
    const double cooler = pow(c->p_lay[top] / 1e5, lapse_exponent);
    if (c->t_lay[top] > heat / weight * cooler) break;
    heat += capacity(c, top) * c->t_lay[top];
    weight += capacity(c, top) * cooler;
  }
  c->t_sfc = heat / weight;
  for (int k = 0; k < top; ++k) c->t_lay[k] = c->t_sfc * pow(c->p_lay[k] / 1e5, lapse_exponent);
}

static void march(natal_longwave* solver, Column* c) {
  for (int step = 0; step < 4 * 1500; ++step) {
    moisten(c);
    radiate(solver, c);
    c->t_sfc += time_step * (sunlight * (1 - ozone_share) + c->flux_down[0] - c->flux_up[0]) / ground_capacity;
    for (int k = 0; k < layers; ++k) c->t_lay[k] += time_step * (c->heating[k] + c->solar_heating[k]);
    convect(c);
  }
  printf("CO2 %.0f ppm: surface %.2f K, stratosphere %.2f K, imbalance %.3f W/m2\n", 1e6 * c->co2, c->t_sfc,
         c->t_lay[layers - 4], sunlight - c->flux_up[layers]);
}

int main(void) {
  static Column column = {.co2 = 300e-6};
  const natal_longwave_options options = {.device = "cpu"}; /* one column is too little for a GPU */
  natal_longwave* solver = NULL;
  check(natal_longwave_create(&options, &solver));
  start(&column);
  march(solver, &column);
  const double before = column.t_sfc, escaping = column.flux_up[layers];
  column.co2 *= 2;
  radiate(solver, &column);
  printf("forcing at the top: %.2f W/m2\n", escaping - column.flux_up[layers]);
  march(solver, &column);
  printf("warming: %.2f K\n", column.t_sfc - before);
  natal_longwave_destroy(solver);
  return 0;
}
