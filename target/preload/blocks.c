#include "target/preload/blocks.h"

/* No block has these addresses. */
enum { VACANT = 0, BEING_FILLED = 1 };

struct allocation_table table;

_Atomic uint64_t block_filter[FILTER_BITS / 64];

/* Every block from malloc has a key, and lies beside it in the buckets unless it has a place in the
 * large list. That place is kept here, plus one. */
static _Atomic uint64_t keys[BLOCK_BUCKETS][BLOCKS_IN_BUCKET];
static uint16_t large_places[BLOCK_BUCKETS][BLOCKS_IN_BUCKET];
static _Atomic uint64_t large_claims[LARGE_BLOCKS];
static atomic_uint keys_in_use;

unsigned blocks_in_buckets(void)
{
    return keys_in_use;
}

/* Blocks that share a bit of the filter share a bucket. */
static size_t bucket_of(uint64_t address)
{
    return (filter_bit(address) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % BLOCK_BUCKETS;
}

/* The first place that held `from`, and now holds BEING_FILLED; `count` for none. */
static size_t claim(_Atomic uint64_t *places, size_t count, uint64_t from)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t expected = from;
        if (places[i] == from &&
            atomic_compare_exchange_strong(&places[i], &expected, BEING_FILLED))
            return i;
    }
    return count;
}

static void publish(struct sampled_block *place, const struct sampled_block *block)
{
    place->bytes = block->bytes;
    place->stack_hash = block->stack_hash;
    place->scale = block->scale;
    place->stack = block->stack;
    place->is_mapping = block->is_mapping;
    place->address = block->address;
}

/* Its place plus one, or 0. Half the list is kept for mappings, which can go nowhere else. */
static size_t add_large(const struct sampled_block *block)
{
    size_t room = block->is_mapping ? LARGE_BLOCKS : LARGE_BLOCKS / 2;
    size_t place = claim(large_claims, room, VACANT);
    if (place == room)
        return 0;
    publish(&table.large[place], block);
    for (uint32_t used = table.head.large_used; used <= place;)
        atomic_compare_exchange_weak(&table.head.large_used, &used, place + 1);
    return place + 1;
}

static void remove_large(size_t place)
{
    if (atomic_exchange(&table.large[place].address, VACANT) != VACANT)
        large_claims[place] = VACANT;
}

static bool add_keyed(const struct sampled_block *block)
{
    uint64_t address = block->address, bit = filter_bit(address);
    size_t bucket = bucket_of(address), place = claim(keys[bucket], BLOCKS_IN_BUCKET, VACANT);
    if (place == BLOCKS_IN_BUCKET)
        return false;
    large_places[bucket][place] = block->bytes >= LARGE_BLOCK_BYTES ? add_large(block) : 0;
    if (!large_places[bucket][place])
        publish(&table.buckets[bucket][place], block);
    keys[bucket][place] = address;
    keys_in_use++;
    block_filter[bit / 64] |= UINT64_C(1) << bit % 64;
    return true;
}

void blocks_add(const struct sampled_block *block)
{
    if (!(block->is_mapping ? add_large(block) : add_keyed(block)))
        table.head.dropped++;
}

static bool bit_is_needed(size_t bucket, uint64_t bit)
{
    for (size_t i = 0; i < BLOCKS_IN_BUCKET; i++) {
        uint64_t key = keys[bucket][i];
        if (key > BEING_FILLED && filter_bit(key) == bit)
            return true;
    }
    return false;
}

void blocks_remove(const void *block)
{
    uint64_t address = (uintptr_t)block, bit = filter_bit(address);
    size_t bucket = bucket_of(address);
    size_t place = block ? claim(keys[bucket], BLOCKS_IN_BUCKET, address) : BLOCKS_IN_BUCKET;
    if (place == BLOCKS_IN_BUCKET)
        return;
    if (large_places[bucket][place])
        remove_large(large_places[bucket][place] - 1);
    else
        table.buckets[bucket][place].address = VACANT;
    keys[bucket][place] = VACANT;
    keys_in_use--;
    if (bit_is_needed(bucket, bit))
        return;
    block_filter[bit / 64] &= ~(UINT64_C(1) << bit % 64);
    /* Another thread may have added one since we looked. */
    if (bit_is_needed(bucket, bit))
        block_filter[bit / 64] |= UINT64_C(1) << bit % 64;
}

static void add_part(struct sampled_block whole, uint64_t start, uint64_t end)
{
    whole.address = start;
    whole.bytes = end - start;
    if (start < end)
        blocks_add(&whole);
}

void blocks_unmap(uint64_t start, uint64_t bytes)
{
    for (size_t place = 0, used = table.head.large_used; place < used; place++) {
        struct sampled_block mapping = table.large[place];
        uint64_t from = mapping.address, to = from + mapping.bytes;
        if (!from || !mapping.is_mapping || to <= start || from >= start + bytes)
            continue;
        remove_large(place);
        add_part(mapping, from, start);
        add_part(mapping, start + bytes, to);
    }
}

void blocks_move(uint64_t start, uint64_t bytes, uint64_t new_start, uint64_t new_bytes)
{
    struct sampled_block moved = {0};
    for (size_t place = 0, used = table.head.large_used; place < used; place++) {
        struct sampled_block mapping = table.large[place];
        if (mapping.address && mapping.is_mapping && start - mapping.address < mapping.bytes)
            moved = mapping;
    }
    blocks_unmap(start, bytes);
    blocks_unmap(new_start, new_bytes);
    if (moved.is_mapping)
        add_part(moved, new_start, new_start + new_bytes);
}
