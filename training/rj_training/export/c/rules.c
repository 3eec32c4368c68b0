#include "rules.h"

enum { WHITE, BLACK };
enum { PLACE, STACK_ON_OWN, STACK_ON_OTHER, ROLL };
enum { FACES = 6, FULL = 4, BONUS = 10 };

static const rj_game EMPTY = {{{0}}, {{{0}}}, {{0}}, 0};

/* Playing */

/* A face is 0 to 5, one less than its pips. `square` is the colour of the square that the die goes to. */
typedef struct {
    int kind, colour, face, square;
} Move;

static Move move_of(const rj_game *game, int action) {
    Move move;
    move.kind = action / (2 * FACES);
    move.colour = game->mover ^ (action / FACES % 2);
    move.face = action % FACES;
    move.square = move.kind == PLACE ? move.colour : game->mover ^ (move.kind == STACK_ON_OTHER);
    return move;
}

/* The colour on top of a column, or -1 if the square is empty. */
static int top(const rj_game *game, int square, int face) {
    int height = game->height[square][face];
    return height ? game->column[square][face][height - 1] : -1;
}

static void put(rj_game *game, int square, int face, int colour) {
    game->column[square][face][game->height[square][face]++] = (int8_t)colour;
}

static int is_out(const rj_game *game, int colour) {
    for (int face = 0; face < FACES; face++)
        if (game->loose[colour][face]) return 0;
    return 1;
}

int rj_is_over(const rj_game *game) { return is_out(game, WHITE) || is_out(game, BLACK); }

int rj_is_legal(const rj_game *game, int action) {
    if (action < 0 || action >= RJ_ACTIONS || rj_is_over(game)) return 0;
    Move move = move_of(game, action);
    int height = game->height[move.square][move.face];
    if (!game->loose[move.colour][move.face]) return 0;
    if (move.kind == ROLL) return 1;
    return move.kind == PLACE ? height == 0 : 0 < height && height < FULL;
}

int rj_play(rj_game *game, int action, int rolled) {
    if (!rj_is_legal(game, action)) return 0;
    Move move = move_of(game, action);
    if (move.kind == ROLL) {
        if (rolled < 1 || rolled > FACES) return 0;
        game->loose[move.colour][rolled - 1]++;
    } else {
        put(game, move.square, move.face, move.colour);
    }
    game->loose[move.colour][move.face]--;
    game->mover = !game->mover;
    return 1;
}

/* Each column gives its face times its height to the colour on top. */
int rj_points(const rj_game *game, int colour) {
    if (colour != WHITE && colour != BLACK) return 0;
    int points = is_out(game, colour) ? BONUS : 0;
    for (int square = WHITE; square <= BLACK; square++)
        for (int face = 0; face < FACES; face++)
            if (top(game, square, face) == colour) points += (face + 1) * game->height[square][face];
    return points;
}

void rj_view(const rj_game *game, int8_t position[3][2][6]) {
    for (int side = 0; side < 2; side++) {
        int colour = game->mover ^ side;
        for (int face = 0; face < FACES; face++) {
            position[0][side][face] = game->height[colour][face];
            position[1][side][face] = top(game, colour, face) == (game->mover ^ 1);
            position[2][side][face] = game->loose[colour][face];
        }
    }
}

/* Dealing */

/* SplitMix64. */
static uint64_t random_bits(uint64_t *random) {
    uint64_t bits = *random += 0x9E3779B97F4A7C15u;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
    return bits ^ (bits >> 31);
}

static int random_below(uint64_t *random, unsigned count) { return (int)((random_bits(random) >> 11) * count >> 53); }

int rj_throw(uint64_t *random) { return 1 + random_below(random, FACES); }

void rj_deal(rj_game *game, int dice, uint64_t *random) {
    dice = dice < 1 ? 1 : dice > RJ_MAX_DICE ? RJ_MAX_DICE : dice;
    *random = random_bits(random); /* so that a seed deals what Python's Position.opening(dice, seed) does */
    *game = EMPTY;
    game->mover = (int8_t)random_below(random, 2);
    for (int colour = WHITE; colour <= BLACK; colour++)
        for (int die = 0; die < dice; die++) game->loose[colour][rj_throw(random) - 1]++;
}

/* The notation */

static const char LETTERS[] = "wb";

void rj_format(const rj_game *game, char *text) {
    for (int square = WHITE; square <= BLACK; square++) {
        for (int face = 0; face < FACES; face++) {
            if (!game->height[square][face]) *text++ = '-';
            for (int die = 0; die < game->height[square][face]; die++)
                *text++ = LETTERS[game->column[square][face][die]];
            *text++ = face < FACES - 1 ? ',' : square == WHITE ? '/' : ' ';
        }
    }
    for (int colour = WHITE; colour <= BLACK; colour++) {
        if (is_out(game, colour)) *text++ = '-';
        for (int face = 0; face < FACES; face++)
            for (int die = 0; die < game->loose[colour][face]; die++) *text++ = (char)('1' + face);
        *text++ = colour == WHITE ? '/' : ' ';
    }
    *text++ = LETTERS[game->mover];
    *text = '\0';
}

/* Each of these moves `text` past what it has read, and gives 0 if that is not there. */

static int read_spaces(const char **text) {
    const char *start = *text;
    while (**text == ' ' || **text == '\t' || **text == '\r' || **text == '\n') ++*text;
    return *text > start;
}

static int read_word(const char **text, const char *word) {
    const char *next = *text;
    for (; *word; word++, next++)
        if ((*next >= 'A' && *next <= 'Z' ? *next - 'A' + 'a' : *next) != *word) return 0;
    *text = next;
    return 1;
}

static int read_separator(const char **text, const char *separator) {
    read_spaces(text);
    if (!read_word(text, separator)) return 0;
    read_spaces(text);
    return 1;
}

/* `owned` counts each colour's dice. */
static int read_squares(const char **text, rj_game *game, int square, int owned[2]) {
    for (int face = 0; face < FACES; face++) {
        if (face && !read_separator(text, ",")) return 0;
        if (read_word(text, "-")) continue;
        while (game->height[square][face] < FULL) {
            int colour = read_word(text, "w") ? WHITE : read_word(text, "b") ? BLACK : -1;
            if (colour < 0) break;
            put(game, square, face, colour);
            owned[colour]++;
        }
        if (!game->height[square][face] || game->column[square][face][0] != square) return 0;
    }
    return 1;
}

static int read_loose(const char **text, rj_game *game, int colour, int owned[2]) {
    if (read_word(text, "-")) return 1;
    for (const char *pips = *text; *pips >= '1' && *pips <= '6'; read_spaces(&pips)) {
        if (++owned[colour] > RJ_MAX_DICE) return 0;
        game->loose[colour][*pips - '1']++;
        *text = ++pips;
    }
    return !is_out(game, colour);
}

static int read_mover(const char **text, rj_game *game) {
    game->mover = read_word(text, "black") || read_word(text, "b");
    return game->mover || read_word(text, "white") || read_word(text, "w");
}

int rj_parse(const char *notation, rj_game *game) {
    if (!notation) return 0;
    const char **text = &notation;
    int owned[2] = {0, 0};
    rj_game found = EMPTY;

    read_spaces(text);
    if (!read_squares(text, &found, WHITE, owned) || !read_separator(text, "/")) return 0;
    if (!read_squares(text, &found, BLACK, owned) || !read_spaces(text)) return 0;
    if (!read_loose(text, &found, WHITE, owned) || !read_separator(text, "/")) return 0;
    if (!read_loose(text, &found, BLACK, owned) || !read_spaces(text)) return 0;
    if (!read_mover(text, &found)) return 0;
    read_spaces(text);

    if (**text || (is_out(&found, WHITE) && is_out(&found, BLACK))) return 0;
    for (int colour = WHITE; colour <= BLACK; colour++)
        if (owned[colour] < 1 || owned[colour] > RJ_MAX_DICE) return 0;
    *game = found;
    return 1;
}
