#pragma once

#include <stdexcept>
#include <utility>

#include "oracles/evaluation/lanes.h"
#include "oracles/evaluation/plan.h"
#include "oracles/evaluation/runs.h"

namespace opfuzz::oracle {

/// What a number is, and what each step does to it. A number takes up to `kLanes` arrays, and only
/// the first if its node `is_point`. A domain also has `reduce`, which reads rows from the
/// evaluator.
template <class D>
concept NumberDomain =
    requires(D domain, int id, const FlatNode& node, const Role& role, int64_t count,
             const Block<typename D::Number>& block, const std::byte* bytes) {
      D::kLanes;
      D::kBlock;
      { domain.is_point(id, role, true) } -> std::same_as<bool>;
      { domain.passes_on(id) } -> std::same_as<bool>;
      domain.load(node, role, bytes, count, block);
      domain.fill_fixed(node, role, count, block);
      domain.copy(block, count, block);
      domain.apply(id, role, std::array{block, block, block}, count, block);
    };

/// Evaluates a formula on demand, a cache-sized block at a time.
///
/// Element-wise steps are fused into passes. Reductions, and whatever a view reads, are kept in
/// memory and filled chunk by chunk as they are first needed, so one element costs only the rows
/// that it depends on.
template <NumberDomain Domain>
class Evaluator {
 public:
  using T = typename Domain::Number;
  static constexpr int64_t kBlock = Domain::kBlock;

  Evaluator(const FlatFormula& formula, const FlatFormula::Output& output,
            const Arithmetic& arithmetic, Workspace& workspace, int64_t matrix_rows = kRowsForFew)
      : formula_(formula),
        matrix_rows_(matrix_rows),
        workspace_(workspace),
        domain_(formula, arithmetic, workspace),
        roles_(workspace.make<Role>(formula.nodes.size())),
        states_(workspace.make<State>(formula.nodes.size())) {
    std::ranges::copy(output.roles, roles_.begin());
    for (size_t id = 0; !arithmetic.store_covers_last_step && id < roles_.size(); ++id)
      roles_[id].is_last = roles_[id].is_root = false;
    for (size_t id = 0; id < states_.size(); ++id) {
      if (!roles_[id].is_used) continue;
      const FlatNode& node = formula.nodes[id];
      bool operands_are_points = true;
      for_each_operand(
          node, [&](size_t, int operand) { operands_are_points &= states_[operand].lanes == 1; });
      const bool point = node.step == Step::term_summary ||
                         domain_.is_point(static_cast<int>(id), roles_[id], operands_are_points);
      states_[id].lanes = point ? 1 : Domain::kLanes;
      const Access access = traits_of(node.step).access;
      states_[id].is_source = access == Access::source || access == Access::movement;
      largest_ = std::max(largest_, node.size);
    }
  }

  const Domain& domain() const { return domain_; }

  /// Up to kBlock elements of a node, or of those only the ones that `picks` lists, packed.
  /// The block is valid until the node is read again.
  Block<T> read(int id, int64_t start, int64_t count, std::span<const int> picks = {}) {
    if (count > kBlock) throw std::logic_error("a read of more than one block");
    if (!roles_[id].is_kept) return run_pass(id, start, count, picks);
    const Block<T> all = kept(id, start, count);
    if (picks.empty()) return all;
    if (states_[id].picked.lanes[0] == nullptr) states_[id].picked = allocate(id, kBlock);
    return pack(all, picks, states_[id].picked);
  }

  /// Any number of elements of a node that is kept.
  Block<T> kept(int id, int64_t start, int64_t count) {
    fill(id, start, start + count);
    return states_[id].memory + start;
  }

  /// Any number of elements of any node. The block is valid until the node is streamed again.
  Block<T> streamed(int id, int64_t start, int64_t count) {
    if (roles_[id].is_kept) return kept(id, start, count);
    State& state = states_[id];
    if (count > state.streamed_capacity || state.memory.lanes[0] == nullptr) {
      state.memory = allocate(id, count);
      state.streamed_capacity = count;
    }
    for (int64_t done = 0; done < count; done += kBlock)
      compute_into(state.memory + done, id, start + done, std::min(kBlock, count - done));
    return state.memory;
  }

 private:
  struct Instruction {
    int id = 0;
    bool is_leaf = false;
    std::array<int, 3> operands{-1, -1, -1};  ///< Positions in the pass.
    Block<T> scratch;
    Block<T> result;
  };
  struct State {
    size_t lanes = 0;
    bool is_source = false;  ///< For a pass: it reads no operand in step with its own elements.
    std::span<Instruction> pass;
    Block<T> memory;
    Block<T> picked;
    Block<T> background;
    int64_t streamed_capacity = 0;
    int64_t chunk = 0;
    int64_t chunks_missing = 0;
    std::span<bool> filled;
    Run* runs = nullptr;
  };

  Block<T> allocate(int id, int64_t count) {
    Block<T> block;
    for (size_t lane = 0; lane < states_[id].lanes; ++lane) {
      block.lanes[lane] = workspace_.allocate<T>(count);
    }
    return block;
  }

  static Block<T> pack(const Block<T>& from, std::span<const int> picks, const Block<T>& to) {
    for (size_t lane = 0; lane < to.lanes.size() && to.lanes[lane] != nullptr; ++lane) {
      for (size_t i = 0; i < picks.size(); ++i) to.lanes[lane][i] = from.lanes[lane][picks[i]];
    }
    return to;
  }

  void build_pass(int root) {
    const FlatNode* nodes = formula_.nodes.data();
    const auto is_leaf = [&](int id) {
      return states_[id].is_source || (id != root && roles_[id].is_kept);
    };
    struct Use {
      int remaining = 0;
      int position = 0;
    };
    const auto source_of = [&](int id) {
      while (domain_.passes_on(id) && !is_leaf(id)) id = nodes[id].operands[0];
      return id;
    };
    const int last = source_of(root);
    const std::span<Use> uses = workspace_.make<Use>(last + 1);
    // The pass's nodes, from the last to the first.
    int* const members = workspace_.allocate<int>(last + 1);
    size_t length = 0;
    uses[last].remaining = 1;
    for (int id = last, first = last; id >= first; --id) {
      if (uses[id].remaining == 0) continue;
      members[length++] = id;
      if (is_leaf(id)) continue;
      for_each_operand(nodes[id], [&](size_t, int operand) {
        operand = source_of(operand);
        ++uses[operand].remaining;
        first = std::min(first, operand);
      });
    }
    // Lanes are reused once their last reader has run, which keeps a pass in the first cache.
    const std::span<Instruction> pass = workspace_.make<Instruction>(length);
    T** const spare = workspace_.allocate<T*>(length * Domain::kLanes);
    const int64_t capacity = std::min(kBlock, nodes[root].size);
    size_t spares = 0;
    for (size_t position = 0; position < length; ++position) {
      const int id = members[length - 1 - position];
      const FlatNode& node = nodes[id];
      uses[id].position = static_cast<int>(position);
      Instruction& instruction = pass[position];
      instruction.id = id;
      instruction.is_leaf = is_leaf(id);
      const bool fixed = is_fixed(node);
      for (size_t lane = 0, lanes = states_[id].lanes; lane < lanes; ++lane) {
        instruction.result.lanes[lane] = instruction.scratch.lanes[lane] =
            spares > 0 && !fixed ? spare[--spares] : workspace_.allocate<T>(capacity);
      }
      if (fixed) domain_.fill_fixed(node, roles_[id], capacity, instruction.scratch);
      if (instruction.is_leaf) continue;
      for_each_operand(node, [&](size_t slot, int given) {
        const int operand = source_of(given);
        instruction.operands[slot] = uses[operand].position;
        if (--uses[operand].remaining > 0 || is_fixed(nodes[operand])) return;
        const Block<T>& freed = pass[uses[operand].position].scratch;
        for (size_t lane = 0, lanes = states_[operand].lanes; lane < lanes; ++lane)
          spare[spares++] = freed.lanes[lane];
      });
    }
    states_[root].pass = pass;
  }

  static bool is_fixed(const FlatNode& node) {
    return node.step == Step::constant || node.step == Step::unspecified;
  }

  Block<T> run_pass(int root, int64_t start, int64_t count, std::span<const int> picks) {
    if (states_[root].pass.empty()) build_pass(root);
    const std::span<Instruction> pass = states_[root].pass;
    for (Instruction& instruction : pass) {
      const int id = instruction.id;
      const FlatNode& node = formula_.nodes[id];
      if (is_fixed(node)) continue;
      if (instruction.is_leaf) {
        instruction.result = id != root && roles_[id].is_kept
                                 ? kept(id, start, count)
                                 : read_source(id, start, count, instruction.scratch);
        if (!picks.empty())
          instruction.result = pack(instruction.result, picks, instruction.scratch);
        continue;
      }
      std::array<Block<T>, 3> operands;
      for (size_t slot = 0; slot < 3 && instruction.operands[slot] >= 0; ++slot) {
        operands[slot] = pass[instruction.operands[slot]].result;
      }
      domain_.apply(id, roles_[id], operands, picks.empty() ? count : std::ssize(picks),
                    instruction.scratch);
    }
    return pass.back().result;
  }

  Block<T> read_source(int id, int64_t start, int64_t count, const Block<T>& scratch) {
    const FlatNode& node = formula_.nodes[id];
    if (node.step == Step::term_summary) {
      return {{kept(node.operands[0], start, count).lanes[Block<T>::kScaleLane]}};
    }
    if (node.step == Step::view) {
      read_view(id, start, count, scratch);
    } else {
      domain_.load(node, roles_[id], node.values->at(start), count, scratch);
    }
    return scratch;
  }

  void read_view(int id, int64_t start, int64_t count, const Block<T>& to) {
    const FlatNode& node = formula_.nodes[id];
    const int source = node.operands[0];
    const FlatNode& source_node = formula_.nodes[source];
    Run*& buffer = states_[id].runs;
    if (buffer == nullptr) buffer = workspace_.allocate<Run>(std::min(kBlock, node.size));
    size_t run_count = 0;
    bool has_holes = false;
    for_each_run(formula_, formula_.maps[node.index], start, count, [&](const Run& run) {
      buffer[run_count++] = run;
      has_holes |= run.is_hole();
    });
    const std::span<const Run> runs(buffer, run_count);

    Block<T> own = to;
    std::fill(own.lanes.begin() + states_[source].lanes, own.lanes.end(), nullptr);
    if (source_node.step == Step::input) {
      visit_word(source_node.dtype, [&](auto word) {
        using Word = decltype(word);
        std::array<Word, kBlock + Elements::kSpareBytes> words;
        if (has_holes) std::fill_n(words.begin(), count, 0);
        const Elements& values = *source_node.values;
        gather(runs, reinterpret_cast<const Word*>(values.data()), words.data());
        domain_.load(source_node, roles_[source], reinterpret_cast<std::byte*>(words.data()), count,
                     own);
      });
    } else {
      fill_for(source, runs);
      for (size_t lane = 0; lane < states_[source].lanes; ++lane) {
        gather(runs, states_[source].memory.lanes[lane], to.lanes[lane]);
      }
    }
    if (states_[source].lanes < states_[id].lanes) domain_.copy(own, count, to);
    if (!has_holes) return;
    Block<T> background = read(node.operands[1], start, count);
    if (states_[node.operands[1]].lanes < states_[id].lanes) {
      Block<T>& widened = states_[id].background;
      if (widened.lanes[0] == nullptr) widened = allocate(id, kBlock);
      domain_.copy(background, count, widened);
      background = widened;
    }
    for (size_t lane = 0; lane < states_[id].lanes; ++lane)
      fill_holes(runs, background.lanes[lane], to.lanes[lane]);
  }

  void fill_for(int id, std::span<const Run> runs) {
    if (states_[id].chunk != 0 && states_[id].chunks_missing == 0) return;
    int64_t begin = 0;
    int64_t end = 0;
    // Runs that touch or repeat are asked for together.
    for (const Run& run : runs) {
      if (run.is_hole()) continue;
      const int64_t across = (run.count - 1) * run.stride;
      const int64_t down = (run.rows - 1) * run.row_stride;
      const int64_t first = run.offset + std::min<int64_t>(across, 0) + std::min<int64_t>(down, 0);
      if (first < begin || first > end) {
        fill(id, begin, end);
        begin = end = first;
      }
      end = std::max(end, first + std::abs(across) + std::abs(down) + 1);
    }
    fill(id, begin, end);
  }

  /// Makes sure that a kept node's elements from `begin` to `end` are in memory.
  void fill(int id, int64_t begin, int64_t end) {
    State& state = states_[id];
    const FlatNode& node = formula_.nodes[id];
    if (state.chunk == 0) {
      state.memory = allocate(id, node.size);
      if (is_reduction(node.step)) {
        state.memory.lanes[Block<T>::kScaleLane] = workspace_.allocate<T>(node.size);
      }
      state.chunk = chunk_size(node);
      state.chunks_missing = (node.size + state.chunk - 1) / state.chunk;
      state.filled = workspace_.make<bool>(state.chunks_missing);
    }
    if (state.chunks_missing == 0 || begin == end) return;
    for (int64_t chunk = begin / state.chunk; chunk * state.chunk < end; ++chunk) {
      if (std::exchange(state.filled[chunk], true)) continue;
      --state.chunks_missing;
      const int64_t start = chunk * state.chunk;
      const int64_t count = std::min(state.chunk, node.size - start);
      if (is_reduction(node.step)) {
        domain_.reduce(id, roles_[id], *this, start, count, state.memory + start);
      } else {
        compute_into(state.memory + start, id, start, count);
      }
    }
  }

  /// Runs a node's pass with `to` as the last step's result.
  void compute_into(const Block<T>& to, int id, int64_t start, int64_t count) {
    State& state = states_[id];
    if (state.pass.empty()) build_pass(id);
    Instruction& last = state.pass.back();
    const Block<T> own = last.scratch;
    if (!is_fixed(formula_.nodes[last.id])) last.result = last.scratch = to;
    // A step may run a vector past the end, where the next chunk may be ready already.
    std::array<std::array<T, kPadding>, Domain::kLanes> beyond;
    for (size_t lane = 0; lane < state.lanes; ++lane)
      std::memcpy(&beyond[lane], to.lanes[lane] + count, sizeof beyond[lane]);
    domain_.copy(run_pass(id, start, count, {}), count, to);
    last.result = last.scratch = own;
    for (size_t lane = 0; lane < state.lanes; ++lane)
      std::memcpy(to.lanes[lane] + count, &beyond[lane], sizeof beyond[lane]);
  }

  int64_t chunk_size(const FlatNode& node) const {
    // One element of a small node may stand for a whole row of the largest.
    if (!is_reduction(node.step))
      return std::clamp<int64_t>(Domain::kChunkSpan * node.size / largest_, 1, kBlock);
    if (node.step == Step::contract) {
      if (Domain::kSplitsRows && matrix_rows_ == kRowsForFew && node.columns > 4 * kBlock)
        return kBlock;
      return std::max<int64_t>(1, node.columns) * chunk_rows(node, matrix_rows_, kBlock);
    }
    const int64_t length = std::max<int64_t>(1, node.length);
    return std::max<int64_t>(1, kBlock / length) * (node.step == Step::cumsum ? length : 1);
  }

  const FlatFormula& formula_;
  int64_t matrix_rows_;
  Workspace& workspace_;
  Domain domain_;
  std::span<Role> roles_;
  std::span<State> states_;
  int64_t largest_ = 1;
};

}  // namespace opfuzz::oracle
