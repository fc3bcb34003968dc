//! From an example's terms to its predictions.

use super::lookahead::Lookahead;
use super::{Linear, Span, Sweep, narrow, wide};
use crate::prediction::Scalar;
use crate::vector::*;
use crate::{Error, Example, Result};

impl Linear {
    /// Predicts for each sub-problem of the span, into `sums` of zero. A narrow sweep fetches `FETCH` rows a chunk.
    #[inline(always)]
    pub(super) fn score<S: Simd, const FETCH: usize>(
        &self,
        Sweep { simd, rows, example, span }: Sweep<'_, S>,
        sums: &mut [Chunk],
        ahead: &mut Lookahead<'_>,
        out: &mut [Scalar],
    ) -> Result<()> {
        let (table, threshold) = (&self.table, self.state.penalties.threshold as f32);
        if span.wide {
            wide::score(simd, table, span.origin, rows, threshold, sums, ahead);
        } else {
            for lane in span.lanes() {
                let sub = span.origin + lane;
                let sum = narrow::score::<_, FETCH>(simd, table, sub, rows, threshold, ahead);
                set_lane(simd, &mut sums[0], lane, sum);
            }
        }
        self.finalize(simd, sums, example, span, out)
    }

    /// Fetches what the narrow sweeps had no turn for.
    #[inline]
    pub(super) fn fetch_rest(&self, span: Span, ahead: &mut Lookahead<'_>) {
        ahead.fetch_rest(&self.table.cells()[self.table.layout.weight(span.origin)..]);
    }

    #[inline(always)]
    pub(super) fn finalize<S: Simd>(
        &self,
        simd: S,
        sums: &[Chunk],
        example: &Example<'_>,
        span: Span,
        mut out: &mut [Scalar],
    ) -> Result<()> {
        let (min, max) =
            example.overrides.clip.unwrap_or((self.state.min_score, self.state.max_score));
        for (chunk, sum) in sums.iter().enumerate() {
            let raw = load(simd, sum).mul_add(self.state.penalties.shrink as f32, example.offset);
            if !raw.is_finite().all_true() {
                return Err(Error::Diverged { what: "a score" });
            }
            let clipped = raw.max(min).min(max);
            let value = self.settings.link.of(clipped);
            let lanes = span.lanes_of(chunk);
            let here;
            (here, out) = out.split_at_mut(lanes.len());
            for (at, out) in here.iter_mut().enumerate() {
                let lane = lanes.start + at;
                *out = Scalar { raw: raw[lane], clipped: clipped[lane], value: value[lane] };
            }
        }
        Ok(())
    }
}
