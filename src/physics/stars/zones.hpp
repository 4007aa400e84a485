#pragma once

#include <optional>
#include <span>
#include <vector>

#include "mesh/locator.hpp"

namespace natal {

/// The part of one block that is near one point.
struct Zone {
  int point, rank, slot;
  Int3 first, size;  ///< its box of cells
  Double3 corner;    ///< the centre of the block's cell 0, seen from the point
  int block = 0;     ///< its number among this rank's blocks that have zones
};

/// Lists the blocks of `level` within `radius` of each point along each axis, on all ranks, by point. `index` is in the
/// host's memory.
void find_zones(const Mesh& mesh, const TreeIndex& index, int level, std::span<const Double3> points, double radius,
                std::vector<Zone>& zones);

/// A cell within reach of a point.
struct ZoneCell {
  int zone, point;
  Place place;
  Double3 offset;  ///< from the point
};

/// This rank's zones, as a kernel sees them.
struct ZoneView {
  const Zone* zones;  ///< numbered from this rank's first
  Double3 spacing;
  double squared_radius;
  Int3 block;

  /// The same for all zones that reach a cell, and for no other cell.
  NATAL_INLINE std::size_t number_of(const ZoneCell& cell) const {
    return std::size_t(zones[cell.zone].block) * volume(block) + flatten(cell.place.at, block);
  }
  NATAL_INLINE ZoneCell at(int zone, Int3 cell) const {
    return {zone, zones[zone].point, {zones[zone].slot, cell}, zones[zone].corner + cell.as<double>() * spacing};
  }
  NATAL_INLINE bool reaches(const ZoneCell& cell) const { return dot(cell.offset, cell.offset) < squared_radius; }
};

/// The zone that each cell belongs to.
struct Owners {
  ZoneView zones;
  int* table;  ///< one more than the zone, so that it can start as zeros

  /// It is -1 for none.
  NATAL_INLINE int of(const ZoneCell& cell) const { return table[zones.number_of(cell)] - 1; }
  NATAL_INLINE void give(const ZoneCell& cell) const { table[zones.number_of(cell)] = cell.zone + 1; }
};

/// The cells of the finest level within some distance of some points, which all ranks know. See zone_sums.hpp for the
/// loop.
class Zones {
 public:
  /// With `leaves_of`, the cells are those of that level's leaves instead.
  Zones(const Mesh& mesh, const TreeIndex& index, std::optional<int> leaves_of = {})
      : mesh_(mesh),
        index_(index),
        leaves_of_(leaves_of),
        own_(mesh.device()),
        starts_(mesh.device()),
        owners_(mesh.device()),
        results_(exec::host_memory_for(mesh.device())),
        table_(mesh.device()) {}

  /// From now on the cells are those of this level, covered or not.
  void move_to(int level) { chosen_level_ = level; }

  /// `radius` is in cells.
  void surround(std::span<const Double3> points, double radius);

  /// The sum for each point of body(cell). It depends on no order of threads or ranks. All ranks call this together.
  template <class Result, class Body>
  std::vector<Result> sum(const Body& body);

  /// Calls body(cell) so that one thread has all the zones that reach a cell, in the order of their points.
  template <class Body>
  void in_turn(const Body& body);

  /// Gives each cell to the point whose claim(cell) is greatest; to the first, if they are equal. The result lasts
  /// until the next call.
  template <class Claim>
  Owners award(const Claim& claim);

  /// Puts one record for each point in the device's memory, until the next call.
  template <class Record>
  const Record* table(const std::vector<Record>& records) {
    table_.assign(std::as_bytes(std::span(records)));
    return reinterpret_cast<const Record*>(table_.data());
  }

  const Geometry& geometry() const { return mesh_.geometry(); }
  /// Whether no rank has a zone.
  bool empty() const { return all_.empty(); }
  int level() const { return leaves_of_.value_or(chosen_level_.value_or(mesh_.levels() - 1)); }
  /// The longest edge of a cell.
  double dx() const;
  double cell_volume() const { return mesh_.geometry().cell_volume(level()); }

 private:
  void sort_by_block();

  const Mesh& mesh_;
  const TreeIndex& index_;
  std::optional<int> leaves_of_, chosen_level_;
  std::size_t points_ = 0;
  int most_cells_ = 0;
  std::vector<Zone> found_, all_;  // by point; and by block, and then by point
  exec::Buffer<Zone> own_;
  exec::Buffer<int> starts_;  // each block's first zone, and then their number
  exec::Buffer<int> owners_;
  exec::Buffer<std::byte> results_, table_;
  ZoneView view_{};
};

}  // namespace natal
