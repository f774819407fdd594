"""The scene builder: from one frame to a scene, with or without labels and a pose.

Others use `survey.survey_frame` with `config.SurveyConfig`. `from_files` is `rsr scene`, and
`segmenter_training` is `rsr segmenter`, which fits the support plane of each frame in the same way.
"""
