#pragma once

// Include this in `*_kernels.cpp` files alone.

#include "comm/world.hpp"
#include "exec/launch.hpp"
#include "physics/stars/zones.hpp"

namespace natal {

template <class Result, class Body>
struct OverZones {
  static constexpr bool is_long = true;
  ZoneView view;
  Body body;

  NATAL_INLINE Result operator()(int zone, int item) const {
    const Zone& box = view.zones[zone];
    if (item >= volume(box.size)) return {};
    const ZoneCell cell = view.at(zone, box.first + unflatten(item, box.size));
    return view.reaches(cell) ? body(cell) : Result{};
  }
};

template <class Result, class Body>
std::vector<Result> Zones::sum(const Body& body) {
  results_.resize(own_.size() * sizeof(Result));
  auto* room = reinterpret_cast<Result*>(results_.data());
  exec::reduce_groups(mesh_.device(), int(own_.size()), most_cells_, room, OverZones<Result, Body>{view_, body});
  exec::synchronise(mesh_.device());
  std::vector<Result> joined, by_point(points_);
  if (comm::size() > 1) {
    joined.assign(room, room + own_.size());
    comm::join(joined);
  }
  const Result* by_zone = comm::size() > 1 ? joined.data() : room;
  for (std::size_t n = 0; n < all_.size(); ++n) by_point[all_[n].point] = by_point[all_[n].point] + by_zone[n];
  return by_point;
}

/// Goes through the zones of a block, for all its cells or for one.
template <class Body>
struct InTurn {
  ZoneView view;
  const int* starts;
  Body body;
  bool by_cell;

  NATAL_INLINE void operator()(int block, int item) const {
    const Int3 lowest = unflatten(item, view.block), beyond = by_cell ? lowest + Int3{1, 1, 1} : view.block;
    for (int zone = starts[block]; zone < starts[block + 1]; ++zone) {
      const Int3 first = view.zones[zone].first, end = first + view.zones[zone].size;
      for (int z = larger(first.z, lowest.z); z < smaller(end.z, beyond.z); ++z) {
        for (int y = larger(first.y, lowest.y); y < smaller(end.y, beyond.y); ++y) {
          for (int x = larger(first.x, lowest.x); x < smaller(end.x, beyond.x); ++x) {
            if (const ZoneCell cell = view.at(zone, {x, y, z}); view.reaches(cell)) body(cell);
          }
        }
      }
    }
  }
};

template <class Body>
void Zones::in_turn(const Body& body) {
  const int blocks = int(starts_.size()) - 1;
  const InTurn<Body> turns{view_, starts_.data(), body, mesh_.device() == Device::gpu};
  if (turns.by_cell) return exec::for_each(Device::gpu, blocks, volume(view_.block), turns);
#pragma omp parallel for schedule(dynamic, 4) if (blocks > 16)
  for (int block = 0; block < blocks; ++block) turns(block, 0);
}

template <class Claim>
struct Contest {
  Owners owners;
  Claim claim;

  NATAL_INLINE void operator()(const ZoneCell& cell) const {
    const int owner = owners.of(cell);
    if (owner < 0 || claim(cell) > claim(owners.zones.at(owner, cell.place.at))) owners.give(cell);
  }
};

template <class Claim>
Owners Zones::award(const Claim& claim) {
  owners_.resize((starts_.size() - 1) * volume(view_.block));
  owners_.zero();
  const Owners owners{view_, owners_.data()};
  in_turn(Contest<Claim>{owners, claim});
  return owners;
}

}  // namespace natal
