// Made by `make workflow` from the tools' stage.py files.

include { WSI_PREP } from '../../modules/local/wsi_prep'
include { NEURAL_FETCH } from '../../modules/local/neural_fetch'
include { NUCLEI_DESC } from '../../modules/local/nuclei_desc'
include { NEURAL_DESC } from '../../modules/local/neural_desc'
include { GABOR_DESC } from '../../modules/local/gabor_desc'
include { CODEBOOK_FIT } from '../../modules/local/codebook_fit'
include { CODEBOOK_RECODE } from '../../modules/local/codebook_recode'
include { GALLERY_CUT } from '../../modules/local/gallery_cut'
include { COHORT_BUILD } from '../../modules/local/cohort_build'
include { SURVIVAL_MODEL } from '../../modules/local/survival_model'
include { LABEL_MODEL } from '../../modules/local/label_model'
include { COND_TEST } from '../../modules/local/cond_test'
include { SURVIVAL_APPLY } from '../../modules/local/survival_apply'
include { LABEL_APPLY } from '../../modules/local/label_apply'
include { ASSOC_STATS } from '../../modules/local/assoc_stats'
include { COHORT_REPORT } from '../../modules/local/cohort_report'
include { ready } from '../../functions/tasks'

// Each task starts when those that it reads from have finished.
workflow TOOLS {
    take:
    plans

    main:
    WSI_PREP(ready(plans, 'wsi-prep', channel.empty()))
    NEURAL_FETCH(ready(plans, 'neural-fetch', channel.empty()))
    NUCLEI_DESC(ready(plans, 'nuclei-desc', WSI_PREP.out))
    NEURAL_DESC(ready(plans, 'neural-desc', NEURAL_FETCH.out.mix(WSI_PREP.out)))
    GABOR_DESC(ready(plans, 'gabor-desc', WSI_PREP.out))
    CODEBOOK_FIT(ready(plans, 'codebook-fit', GABOR_DESC.out.mix(NEURAL_DESC.out)))
    CODEBOOK_RECODE(ready(plans, 'codebook-recode', CODEBOOK_FIT.out.mix(GABOR_DESC.out, NEURAL_DESC.out, WSI_PREP.out)))
    GALLERY_CUT(ready(plans, 'gallery-cut', CODEBOOK_FIT.out.mix(CODEBOOK_RECODE.out, WSI_PREP.out)))
    COHORT_BUILD(ready(plans, 'cohort-build', CODEBOOK_RECODE.out.mix(NUCLEI_DESC.out)))
    SURVIVAL_MODEL(ready(plans, 'survival-model', COHORT_BUILD.out))
    LABEL_MODEL(ready(plans, 'label-model', COHORT_BUILD.out))
    COND_TEST(ready(plans, 'cond-test', COHORT_BUILD.out))
    SURVIVAL_APPLY(ready(plans, 'survival-apply', COHORT_BUILD.out.mix(SURVIVAL_MODEL.out)))
    LABEL_APPLY(ready(plans, 'label-apply', COHORT_BUILD.out.mix(LABEL_MODEL.out)))
    ASSOC_STATS(ready(plans, 'assoc-stats', COHORT_BUILD.out.mix(SURVIVAL_MODEL.out)))
    COHORT_REPORT(ready(plans, 'cohort-report', ASSOC_STATS.out.mix(CODEBOOK_FIT.out, CODEBOOK_RECODE.out, COHORT_BUILD.out, COND_TEST.out, GABOR_DESC.out, GALLERY_CUT.out, LABEL_MODEL.out, LABEL_APPLY.out, NEURAL_FETCH.out, NEURAL_DESC.out, NUCLEI_DESC.out, SURVIVAL_MODEL.out, SURVIVAL_APPLY.out, WSI_PREP.out)))

    done = WSI_PREP.out.mix(NEURAL_FETCH.out, NUCLEI_DESC.out, NEURAL_DESC.out, GABOR_DESC.out, CODEBOOK_FIT.out, CODEBOOK_RECODE.out, GALLERY_CUT.out, COHORT_BUILD.out, SURVIVAL_MODEL.out, LABEL_MODEL.out, COND_TEST.out, SURVIVAL_APPLY.out, LABEL_APPLY.out, ASSOC_STATS.out, COHORT_REPORT.out)

    emit:
    done
}
