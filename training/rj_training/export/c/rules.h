/* The rules of Rough Justice. Nothing here allocates or keeps any state, so any thread may call it. */

#ifndef RJ_RULES_H
#define RJ_RULES_H

#include <stdint.h>

#ifndef RJ_API /* for a DLL that MSVC builds, define it as __declspec(dllexport) */
#define RJ_API
#endif

#define RJ_ACTIONS 48
#define RJ_MAX_DICE 24 /* a side */
#define RJ_TEXT 80     /* bytes that hold any position's notation, with its closing zero */

#ifdef __cplusplus
extern "C" {
#endif

/* A colour is 0 for White and 1 for Black. Squares and loose dice go by [colour][pips - 1].
 * It is 73 bytes without padding, so another language can hold it as an array of bytes. */
typedef struct rj_game {
    int8_t height[2][6];    /* of the column on each square, 0 to 4 */
    int8_t column[2][6][4]; /* the colours of its dice, from the bottom up */
    int8_t loose[2][6];     /* how many such dice are not on the board yet */
    int8_t mover;
} rj_game;

/* Throws `dice` a side, and picks the starter. Fewer than 1 count as 1, and more than 24 as 24.
 * `random` is the state of a generator: set it to any seed once, and pass it to each call. */
RJ_API void rj_deal(rj_game *game, int dice, uint64_t *random);

/* One die: 1 to 6. */
RJ_API int rj_throw(uint64_t *random);

/* Reads a position such as "wb,-,-,w,-,-/-,b,-,-,-,- 1125/346 w". Letter case, extra spaces and the order of loose
 * dice do not matter. Gives 0, and changes nothing, if it is no position, or if other rules follow it. */
RJ_API int rj_parse(const char *notation, rj_game *game);

/* Writes the notation: at most RJ_TEXT bytes. */
RJ_API void rj_format(const rj_game *game, char *text);

/* An action is kind * 12 + die * 6 + pips - 1.
 *   kind  0: place. 1: stack on the mover's square. 2: stack on the other side's square. 3: roll.
 *   die   0: the mover's colour. 1: the other side's. */
RJ_API int rj_is_legal(const rj_game *game, int action);

/* A roll needs what came up in `rolled`, 1 to 6, and other moves ignore it.
 * Gives 0, and changes nothing, if the move is illegal. */
RJ_API int rj_play(rj_game *game, int action, int rolled);

/* The game ends the moment that all dice of one colour are on the board. */
RJ_API int rj_is_over(const rj_game *game);

/* With the bonus, once that colour is out. The side with more points at the end wins. */
RJ_API int rj_points(const rj_game *game, int colour);

/* The game as the mover sees it, which is what a bot takes. */
RJ_API void rj_view(const rj_game *game, int8_t position[3][2][6]);

#ifdef __cplusplus
}
#endif

#endif
